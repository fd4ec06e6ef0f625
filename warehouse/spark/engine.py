"""Running a build's heavy queries on Spark. Each result is Parquet files in the plant's folder."""

import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from math import ceil
from pathlib import Path
from typing import TYPE_CHECKING
from uuid import uuid4

from warehouse.errors import UserError
from warehouse.quoting import identifier
from warehouse.schema.table import Table
from warehouse.spark import placement, session
from warehouse.storage import series
from warehouse.storage.scope import EVERYTHING, Scope
from warehouse.storage.series import Rows

if TYPE_CHECKING:
    from warehouse.build import Build
    from warehouse.spark.files import Files
    from warehouse.spark.plan import Plan


class Engine:
    """Spark starts with the first query that is placed on it, so an idle build starts no Java."""

    def __init__(self, build: "Build") -> None:
        self._build = build
        self._staged: dict[str, Files] = {}
        self._is_checked = False

    def check(self) -> None:
        if not self._is_checked:
            session.check(self._build.settings.spark)
            self._is_checked = True

    def takes(self, rows: Rows, target: str = "") -> bool:
        return placement.is_for_spark(self._build, rows, self._staged, target)

    def stores(self, view: str, rows: Rows) -> bool:
        return view in placement.STORED_VIEWS and self.takes(rows)

    def run(self, rows: Rows) -> "Files":
        """The rows, of the types that DuckDB would have given them."""
        from warehouse.spark import files

        types = files.types_of(self._build.connection, self._build.to_sql(rows))
        with self._plan() as plan:
            frame = files.conform(plan.frame(rows, EVERYTHING), types)
            return files.Files(files.save(frame, self._new_folder()), types)

    def run_series(self, table: Table, rows: Rows, scope: Scope) -> list[Path]:
        """The scope's rows as the store keeps them: cut by time, and sorted by key."""
        from warehouse.spark import files

        types = {column.name: column.type for column in table.columns}
        with self._plan() as plan:
            # Written down first: cutting by range would work the query out twice, to sample it.
            frame, count = plan.saved(files.conform(plan.frame(rows, scope), types))
            if not count:
                return []
            # The cuts are estimates, so they leave room below a full file.
            pieces = 1 if count <= series.PART_ROWS else ceil(count / (0.8 * series.PART_ROWS))
            cut = frame.repartitionByRange(pieces, table.time)
            ordered = cut.sortWithinPartitions(*table.key or [table.time])
            return files.save(ordered, self._new_folder(), series.PART_ROWS)

    def stage(self, name: str, rows: Rows) -> None:
        """As `Build.stage`. What Spark computed stays in its files, under a view."""
        execute, target = self._build.connection.execute, f"temp.{identifier(name)}"
        result = self.run(rows) if self.takes(rows, name) else None
        # The rows may read what they replace, which may be of the other kind.
        kind, query = ("VIEW", result.query) if result else ("TABLE", self._build.to_sql(rows))
        execute(f"CREATE TEMP {kind} being_staged AS {query}")
        execute(f"DROP {'VIEW' if name in self._staged else 'TABLE'} IF EXISTS {target}")
        execute(f"ALTER {kind} being_staged RENAME TO {identifier(name)}")
        if replaced := self._staged.pop(name, None):
            shutil.rmtree(replaced.paths[0].parent)
        if result:
            self._staged[name] = result

    @contextmanager
    def _plan(self) -> Iterator["Plan"]:
        """A plan for one query, whose failures become messages."""
        self.check()
        from py4j.protocol import Py4JError
        from pyspark.errors import PySparkException

        from warehouse.spark.plan import Plan

        folder = self._new_folder()
        folder.mkdir()
        try:
            spark = session.session(self._build.settings.spark)
            plan = Plan(spark, self._build, self._staged, folder)
            yield plan
            plan.close()
        except (Py4JError, PySparkException, ConnectionError) as error:
            raise UserError(
                f"Spark could not compute {self._build.turn.name}: {_cause(error)}\n"
                "The build stopped, and nothing was published."
            ) from error
        shutil.rmtree(folder)

    def _new_folder(self) -> Path:
        return self._build.folder.scratch / f"spark-{uuid4().hex}"


def _cause(error: Exception) -> str:
    """The innermost of the messages among Java's and Python's stack traces."""
    text = str(error).strip()
    causes = re.findall(r"(?m)^(?:Caused by: |: )?[\w.$]+(?:Error|Exception): (.+)$", text)
    return (causes[-1] if causes else text.partition("\n")[0])[:600]
