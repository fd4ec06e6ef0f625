"""From the SQL that a PostgreSQL client sends to SQL that DuckDB may run."""
