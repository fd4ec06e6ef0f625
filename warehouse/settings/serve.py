"""The `[serve]` section."""

from pydantic import Field

from warehouse.settings.section import Section


class ServeSettings(Section):
    port: int = Field(5433, ge=0, le=65535)
    """Port of the SQL server."""
