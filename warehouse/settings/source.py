"""A `[[source]]` entry: which files feed which table, and how."""

from typing import Literal, Self

from pydantic import model_validator

from warehouse.errors import suggestion
from warehouse.schema import TABLES
from warehouse.settings.section import Section

Scalar = bool | int | float | str


class Source(Section):
    table: Literal["assets", "tags", "readings", "alarms", "repairs", "defects"]
    """The input table that the files feed."""
    path: str
    """A file, a folder or a glob pattern, relative to the plant's folder."""
    layout: Literal["long", "wide"] = "long"
    """`wide` is for readings with one column per tag: every unmapped column is a tag."""
    columns: dict[str, str | tuple[str, ...]] = {}
    """The file's column for each of the table's, such as `{ asset_id = "Turbine_ID" }`."""
    values: dict[str, Scalar] = {}
    """Constants for columns that the file lacks, such as `{ asset_id = "T1" }`."""
    where: str | dict[str, Scalar | tuple[Scalar, ...]] = {}
    """The rows to take: `{ BREAK_TYPE = "MAIN" }`, or a SQL condition on the file's columns."""
    ignore: tuple[str, ...] = ()
    """Columns of the file that are neither tags nor attributes."""
    sheet: str | None = None
    """The workbook's sheet."""

    @model_validator(mode="after")
    def _known_columns(self) -> Self:
        known = [column.name for column in TABLES[self.table].visible]
        for name in (*self.columns, *self.values):
            if name not in known and not TABLES[self.table].is_open:
                raise ValueError(f'{self.table} has no column "{name}".{suggestion(name, known)}')
        return self
