"""A `[[source]]` entry: which files feed which table, and how."""

import io
import re
from typing import Any, Literal, Self
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError, available_timezones

from pydantic import Field, field_validator, model_validator

from warehouse.errors import suggestion
from warehouse.schema import TABLES
from warehouse.settings.section import Section

Scalar = bool | int | float | str
PLACEHOLDER = re.compile(r"\{(\w+)\}")


def known_zone(zone: str | None) -> str | None:
    try:
        return None if zone is None else ZoneInfo(zone).key
    except (ZoneInfoNotFoundError, ValueError, OSError):
        near = suggestion(str(zone), available_timezones())
        raise ValueError(f'unknown time zone "{zone}".{near}') from None


class Source(Section):
    table: Literal["assets", "tags", "readings", "alarms", "repairs", "defects"]
    """The input table that the files feed."""
    path: str = Field(min_length=1)
    """A file, a folder or a glob pattern, relative to the plant's folder. A column's name in
    braces takes its value from the file's name: `"scada/{asset_id}_*.csv"`."""
    layout: Literal["long", "wide"] = "long"
    """`wide` is for readings with one column per tag: every unmapped column is a tag."""
    columns: dict[str, str | tuple[str, ...]] = {}
    """The file's column for each of the table's, such as `{ asset_id = "Turbine_ID" }`. A list
    means date and time of day for a time, and otherwise the first that is not empty."""
    values: dict[str, Scalar] = {}
    """Constants, such as `{ asset_id = "T1" }`. `"{sheet}"` is the name of a workbook's sheet,
    and `"{Turbine}"` what a title row such as `# Turbine: T1` says."""
    tag_pattern: str | None = None
    """How to split a historian's tag names, such as `"{asset_id}.{tag}"`; `*` skips a part. In
    alarms it splits `code`."""
    where: str | dict[str, Scalar | tuple[Scalar, ...]] = {}
    """The rows to take: `{ BREAK_TYPE = "MAIN" }`, or a SQL condition on the file's columns."""
    ignore: tuple[str, ...] = ()
    """Columns of the file to leave out; `*` is a wildcard."""
    sheet: str | None = None
    """The workbook's sheet. Unset, every sheet that has the table's columns is read."""
    encoding: str | None = None
    """The encoding of text files, such as `"cp1250"`. Unset, it is detected."""
    timezone: str | None = None
    """Zone of these files' times that carry no offset, where it is not the plant's."""
    date_order: Literal["dmy", "mdy", "ymd"] | None = None
    """How to read 01/02/03. Needed only where a file's own dates do not tell."""
    decimal: Literal[".", ","] | None = None
    """The decimal mark. Needed only where a file's own numbers do not tell."""
    good_quality: tuple[Scalar, ...] = ()
    """The quality flags that mean good. Unset, those of OPC and Wonderware are known."""
    words: dict[str, float] = {}
    """Numbers for words in `value`, `is_planned` or `criticality`: `{ PM01 = 0, PM02 = 1 }`."""
    missing: tuple[Scalar, ...] = ()
    """Cells that stand for no value, such as `[-9999]`."""
    max_rejected: float = Field(0.5, ge=0, le=1)
    """The share of a file that may be unreadable before it stops the build. With bad quality and
    a historian's states counted in, the limit is halfway from this to 1."""

    _known_zone = field_validator("timezone")(known_zone)

    @field_validator("date_order", mode="before")
    @classmethod
    def _short_order(cls, order: Any) -> Any:
        spelt_out = {"dayfirst": "dmy", "monthfirst": "mdy", "yearfirst": "ymd"}
        letters = re.sub(r"[\W_]", "", str(order).lower())
        return order and spelt_out.get(letters, letters)

    @field_validator("values", mode="before")
    @classmethod
    def _dates_as_text(cls, values: Any) -> Any:
        if not isinstance(values, dict):
            return values
        return {name: getattr(v, "isoformat", lambda v=v: v)() for name, v in values.items()}

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, encoding: str | None) -> str | None:
        try:
            io.TextIOWrapper(io.BytesIO(), encoding or "utf-8")
        except LookupError:
            raise ValueError(f'unknown encoding "{encoding}".') from None
        return encoding

    @model_validator(mode="after")
    def _fits_table(self) -> Self:
        known = [column.name for column in TABLES[self.table].visible]
        given = [*self.columns, *self.values, *PLACEHOLDER.findall(self.path)]
        for name in given:
            if name not in known:
                raise ValueError(f'{self.table} has no column "{name}".{suggestion(name, known)}')
            if given.count(name) > 1:
                raise ValueError(f"{name} is given twice in columns, values and path.")
        if self.layout == "wide" and (self.table != "readings" or {"tag", "value"} & set(given)):
            raise ValueError('layout = "wide" is for readings with no tag or value column.')
        if self.tag_pattern is not None:
            if sorted(PLACEHOLDER.findall(self.tag_pattern)) != ["asset_id", "tag"]:
                raise ValueError("tag_pattern needs {asset_id} and {tag}, once each.")
            if self.table not in ("readings", "tags", "alarms") or "asset_id" in given:
                raise ValueError("tag_pattern is for readings, tags or alarms with no asset_id.")
        return self
