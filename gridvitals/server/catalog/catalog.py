"""An empty copy of the warehouse's schema, in a real PostgreSQL if there is one.

Tools ask things of `pg_catalog` that only PostgreSQL answers in full. Without it, the copy is
made in a DuckDB of its own, whose imitation of that catalog serves the simpler questions.
"""

import logging
from importlib.resources import files
from threading import Lock

import duckdb
import psycopg

from gridvitals.server import DATABASE, USER
from gridvitals.server.builds import Build
from gridvitals.server.catalog.mirror import Relation
from gridvitals.server.catalog.postgres import Postgres, find_programs
from gridvitals.server.catalog.relay import Relay
from gridvitals.server.database import Database, Watch
from gridvitals.server.variables import Variables
from warehouse.errors import UserError
from warehouse.settings.serve import ServeSettings

log = logging.getLogger("gridvitals")


class Catalog:
    def __init__(self, settings: ServeSettings) -> None:
        self._settings, self._lock = settings, Lock()
        self._mirrored: set[Relation] = set()
        self._substitute: tuple[tuple[Relation, ...], Database] | None = None
        self._postgres: Postgres | None = None
        self.version = "15.0"
        """Tools choose their catalog queries by it, so with a PostgreSQL it is that one's."""
        self.problem: str | None = None
        """Why there is no PostgreSQL, if there is none."""
        self._start()

    def relay(self, build: Build, variables: Variables, watch: Watch) -> Relay | None:
        with self._lock:
            if self._postgres and not self._postgres.is_running():
                self._postgres.stop()
                self._start()
            if self._postgres is None:
                return None
            if not (build.is_replaced and self._mirrored):
                self._mirror(self._postgres, set(build.schema))
            passed = {name: variables.get(name) for name in ("timezone", "search_path")}
            return Relay(self._postgres.socket, passed, watch)

    def substitute(self, build: Build) -> Database:
        with self._lock:
            if self._substitute is None or self._substitute[0] != build.schema:
                # The one before is closed once the last result that refers to it is gone.
                self._substitute = build.schema, _in_duckdb(build.schema, self._settings)
            return self._substitute[1]

    def close(self) -> None:
        with self._lock:
            if self._postgres:
                self._postgres.stop()
                self._postgres = None

    def _start(self) -> None:
        self._postgres, self._mirrored = None, set()
        programs = find_programs(self._settings.postgres_bin)
        if programs is None:
            self.problem = "PostgreSQL was not found"
            return
        settings = {
            "max_connections": self._settings.max_connections + 10,
            "shared_buffers": "16MB",
            "temp_file_limit": "256MB",
            "dynamic_shared_memory_type": "mmap",  # in the folder, so that it goes with it
            "client_connection_check_interval": "1s",
            "log_min_messages": "fatal",
            **dict.fromkeys(("fsync", "autovacuum", "jit", "track_activities"), "off"),
        }
        postgres = None
        try:
            postgres = Postgres(programs, settings)
            with postgres.connect() as owner:
                owner.execute(f"CREATE DATABASE {DATABASE}")
                owner.execute(f"CREATE ROLE {USER} LOGIN")
                owner.execute(f"ALTER ROLE {USER} SET default_transaction_read_only = on")
                self.version = owner.info.parameter_status("server_version") or self.version
            with postgres.connect(DATABASE) as owner:
                owner.execute(files(__package__).joinpath("lockdown.sql").read_bytes())
        except (UserError, psycopg.Error) as error:
            if postgres:
                postgres.stop()
            self.problem = str(error)
        else:
            self._postgres = postgres

    def _mirror(self, postgres: Postgres, wanted: set[Relation]) -> None:
        """Change only what differs, since tools remember the other relations by their ids."""
        if wanted == self._mirrored:
            return
        with postgres.connect(DATABASE) as owner, owner.transaction():
            for relation in self._mirrored - wanted:
                owner.execute(f"DROP {relation.kind} IF EXISTS {relation.path}".encode())
            for relation in sorted(wanted - self._mirrored, key=lambda r: r.path):
                try:
                    with owner.transaction():
                        owner.execute(";".join(relation.statements).encode())
                except psycopg.Error as error:  # such as two names that share 63 bytes
                    log.warning("%s can be queried but is not listed: %s", relation.path, error)
        self._mirrored = wanted


def _in_duckdb(schema: tuple[Relation, ...], settings: ServeSettings) -> Database:
    connection = duckdb.connect(
        config={"autoinstall_known_extensions": False, "python_enable_replacements": False}
    )
    connection.execute(
        f"""SET GLOBAL TimeZone = 'UTC'; SET temp_directory = '';
            ATTACH ':memory:' AS {DATABASE}; USE {DATABASE};
            CREATE SCHEMA public; CREATE SCHEMA live;
            {";".join(statement for relation in schema for statement in relation.statements)}"""
    )
    return Database(connection, settings, preamble=f"USE {DATABASE}.public")
