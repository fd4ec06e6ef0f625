"""The `[serve]` section."""

from pathlib import Path

from pydantic import ByteSize, Field, PositiveFloat, PositiveInt

from warehouse.settings.section import Section


class ServeSettings(Section):
    host: str = "127.0.0.1"
    """Address of the SQL server. Any but a loopback address needs `tls_certificate`."""
    port: int = Field(5433, ge=0, le=65535)
    """Port of the SQL server; 0 picks a free one."""
    tls_certificate: Path | None = None
    """PEM file with the server's certificate, then its chain. With it, clients must use TLS."""
    tls_key: Path | None = None
    """PEM file with the certificate's private key, unless `tls_certificate` holds it too."""
    max_connections: PositiveInt = 100
    """Clients that may be logged in at once."""
    max_message_size: ByteSize = Field("4MB", ge=10_000, validate_default=True)
    """The longest statement, or set of parameters, that a client may send."""
    statement_seconds: PositiveFloat = 600
    """How long one statement may take, sending its rows included. A client may set less."""
    idle_transaction_seconds: PositiveFloat = 900
    """How long a client may sit idle in a transaction that holds a replaced build open."""
    memory_limit: ByteSize = Field("2GB", ge=50_000_000, validate_default=True)
    """Memory that the queries on one build share before they spill to disk."""
    spill_limit: ByteSize = Field("20GB", validate_default=True)
    """Disk space that the queries on one build may spill to."""
    result_cache: ByteSize = Field("128MB", validate_default=True)
    """Memory for results that are kept until the next build; 0 keeps none."""
    postgres_bin: Path | None = None
    """Folder with PostgreSQL's `initdb` and `postgres`. Unset, the usual places are searched."""
