"""The store under Spark: it adopts the files that the workers wrote, and reads only footers."""

import shutil
from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING

from warehouse.schema import TABLES
from warehouse.spark import placement
from warehouse.spark.engine import Engine
from warehouse.storage.scope import EVERYTHING, Scope, merge
from warehouse.storage.series import Part, Rows, Store

if TYPE_CHECKING:
    from warehouse.build import Build


class SparkStore(Store):
    def __init__(self, build: "Build", engine: Engine) -> None:
        super().__init__(build.connection, build.folder, build.log, build.to_sql)
        self._build, self._engine = build, engine

    def slices(self, name: str, scopes: Iterable[Scope]) -> Iterator[Scope]:
        if self._build.turn.name not in placement.ASSETS:
            yield from super().slices(name, scopes)
            return
        for scope in merge(scopes):
            cuts = _cuts(self.parts(name, scope), scope, self._build.settings.spark.slice_rows)
            for start, end in zip([scope.start, *cuts], [*cuts, scope.end], strict=True):
                yield replace(scope, start=start, end=end)

    def write(
        self, name: str, rows: Rows, scope: Scope = EVERYTHING, *, is_sorted: bool = False
    ) -> list[Part]:
        if not self._engine.takes(rows):
            return super().write(name, rows, scope, is_sorted=is_sorted)
        paths = self._engine.run_series(TABLES[name], rows, scope)
        return [part for path in paths for part in self._adopt(name, path)]

    def _without(
        self, name: str, parts: list[Part], condition: str
    ) -> tuple[list[Part], list[Part]]:
        """One query for all the parts, since each costs Spark seconds."""
        rest = f"FROM ({self.read(name, parts)}) WHERE NOT coalesce({condition}, false)"
        if not self._engine.takes(rest):
            return super()._without(name, parts, condition)
        return parts, self.write(name, rest)

    def _adopt(self, name: str, written: Path) -> list[Part]:
        import pyarrow.parquet as pq

        footer = pq.read_metadata(written)
        if not footer.num_rows:
            return []
        time = footer.schema.names.index(TABLES[name].time)
        spans = [footer.row_group(k).column(time).statistics for k in range(footer.num_row_groups)]
        path = Path(shutil.move(written, self.new_path(name)))
        first, last = min(span.min for span in spans), max(span.max for span in spans)
        return [Part(path.name, footer.num_rows, first, last)]


def _cuts(parts: list[Part], scope: Scope, most_rows: int) -> list[datetime]:
    """Whole hours inside the scope, at which about `most_rows` more rows have begun."""
    cuts: list[datetime] = []
    rows, last = 0, scope.start
    for part in parts:
        hour = part.first_ts.replace(minute=0, second=0, microsecond=0)
        if rows >= most_rows and (last is None or hour > last):
            cuts.append(hour)
            rows, last = 0, hour
        rows += part.row_count
    return cuts
