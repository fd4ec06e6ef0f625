"""Rows as PostgreSQL sends them, encoded a column at a time."""
