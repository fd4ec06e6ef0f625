"""Settings, table schemas, loading, storage and the transforms."""
