"""A table's definition, which feeds its DDL, its comments, Dagster and the docs."""

from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Column:
    name: str
    type: str
    description: str
    is_required: bool = False
    """Never NULL. In an input table, the user must supply it."""
    is_hidden: bool = False
    """Kept in a series' files but left out of its view."""


@dataclass(frozen=True)
class Table:
    """A table or a view. One that users need not see is named `internal.…`."""

    name: str
    description: str
    columns: tuple[Column, ...]
    key: tuple[str, ...] = ()
    """Identifies a row, and is the order in which rows are stored."""
    rules: tuple[str, ...] = ()
    """SQL conditions that no row may break, or the build is not published."""
    is_series: bool = False
    """Kept as Parquet files in the store, cut by `time`."""
    time: str = "ts"
    is_open: bool = False
    """Keeps further columns beside the declared ones."""

    @property
    def visible(self) -> tuple[Column, ...]:
        return tuple(column for column in self.columns if not column.is_hidden)

    def has(self, name: str) -> bool:
        return any(column.name == name for column in self.columns)


ASSET_ID = Column("asset_id", "VARCHAR", "The asset, as in `assets`.", is_required=True)
AS_OF = Column("as_of", "TIMESTAMPTZ", "No data after this time was used.", is_required=True)
MODEL_VERSION = Column("model_version", "VARCHAR", "The model that said this; see `models`.")
BUILD_ID = Column("build_id", "BIGINT", "The build that said this; see `builds`.", is_required=True)


def prediction(stored: Table) -> tuple[Table, Table, Table]:
    """The three faces of a prediction: the stored result, the live view and the history."""
    live = replace(
        stored,
        name=f"live.{stored.name}",
        description=f"{stored.description} Scored when queried.",
        is_series=False,
    )
    history = Table(
        f"{stored.name}_history",
        f"What earlier builds said in `{stored.name}`: one row per build and row of it.",
        (*stored.columns, *(() if stored.has("as_of") else (AS_OF,)), BUILD_ID),
        key=("build_id", *stored.key),
        is_series=True,
        time="as_of",
    )
    return stored, live, history
