"""The `[spark]` section, which counts only with `engine = "spark"`."""

import re

from pydantic import Field, field_validator

from warehouse.settings.section import Section

_MASTERS = r"local(\[(\d+|\*)\])?|yarn|(spark|sc|k8s)://[^/;:].*"


class SparkSettings(Section):
    master: str = "local[*]"
    """A Spark master, such as "spark://host:7077", or a Spark Connect address, "sc://host:15002"."""
    driver_host: str = "127.0.0.1"
    """The address of this machine at which a master's workers reach the build."""
    slice_rows: int = Field(1_000_000_000, gt=0)
    """About how many rows of a long series one Spark query works through."""
    config: dict[str, str | bool | int | float] = {}
    """Further Spark properties, with quoted names: `"spark.executor.memory" = "8g"`."""

    @field_validator("master")
    @classmethod
    def _known_kind(cls, master: str) -> str:
        if not re.fullmatch(_MASTERS, master):
            raise ValueError('must be like "local[*]", "spark://host:7077" or "sc://host:15002".')
        return master

    @property
    def is_connect(self) -> bool:
        return self.master.startswith("sc://")

    @property
    def is_local(self) -> bool:
        return self.master.startswith("local")
