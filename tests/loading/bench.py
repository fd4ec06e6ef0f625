"""Loading into one open draft that is rolled back after each case, which is many times quicker
than publishing a warehouse. The tests of updates use real builds."""

import shutil
from contextlib import contextmanager

from tests.plant import Plant
from warehouse.build import Build, Request, Turn
from warehouse.drafting import drafting
from warehouse.loading import forget, report
from warehouse.loading.load import load
from warehouse.schema import inputs
from warehouse.settings import read_settings
from warehouse.storage.folder import Folder

TABLES = [table.name for table in inputs.TABLES]


class Bench(Plant):
    connection = None

    @contextmanager
    def open(self):
        with drafting(Folder(self.root), Request()) as build:
            self.connection = build.connection
            report.load_rejects(build)
            yield self

    @contextmanager
    def case(self):
        self.connection.execute("BEGIN")
        try:
            yield self
        finally:
            self.connection.execute("ROLLBACK")
            for path in self.root.iterdir():
                if path.name != ".gridvitals":
                    shutil.rmtree(path) if path.is_dir() else path.unlink()

    def source(self, table, path, settings="", top=""):
        text = f'{top}\n[[source]]\ntable = "{table}"\npath = "{path}"\n{settings}\n'
        return self.write("gridvitals.toml", text)

    def load(self, *tables, request=None):
        """Load, and check that every file's counts agree with the tables."""
        build = self.last = self._build(request)
        self.query("DELETE FROM build_notes")
        for name in tables or TABLES:
            build.turn = Turn(name)
            load(build, name)
        report.load_files(build)
        self._reconcile()
        return self

    def forget(self, name, all_versions=False):
        forget.forget(self._build(), name, all_versions)
        self._reconcile()
        return self

    def query(self, sql, *parameters):
        return self.connection.execute(sql, list(parameters)).fetchall()

    def column(self, sql):
        return [value for (value,) in self.query(sql)]

    def rejects(self):
        return self.query("SELECT line, reason FROM load_rejects ORDER BY path, line, column_name")

    def notes(self):
        return " ".join(self.column("SELECT note FROM build_notes"))

    def _build(self, request=None):
        folder = Folder(self.root)
        return Build(self.connection, folder, read_settings(folder.settings), request or Request())

    def _reconcile(self):
        stored = " + ".join(f"(SELECT count(*) FROM {name})" for name in TABLES)
        [(loaded, in_tables, rejected, listed, unexplained)] = self.query(
            f"""SELECT coalesce(sum(rows_loaded), 0), {stored}, coalesce(sum(rows_rejected), 0),
                    (SELECT coalesce(sum(row_count), 0) FROM load_rejects),
                    count(*) FILTER (
                        rows_read <> rows_loaded + rows_repeated + rows_rejected + rows_skipped)
                FROM load_files"""
        )
        assert (loaded, rejected, unexplained) == (in_tables, listed, 0)
