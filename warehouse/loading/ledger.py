"""Deciding between rows that share a key, in a way that can be undone.

The last row of a key, by file and line, gives its values. The first row with those values is
`loaded`, so that a repeat changes nothing; its equals are `repeated` and the others `replaced`.
A series keeps the last two kinds in its shadow. A small table keeps all three there.
"""

from collections.abc import Collection, Iterator

from warehouse.build import Build
from warehouse.loading import attributes, records
from warehouse.loading.periods import HOUR_MICROSECONDS, as_scope, periods
from warehouse.quoting import identifier
from warehouse.schema import TABLES
from warehouse.schema.loading import FILES, SHADOWS
from warehouse.storage.scope import EVERYTHING, TICK, Scope

_AS_LOADED = "'loaded' AS outcome, NULL::INTEGER AS by_file_id, NULL::INTEGER AS by_line"


class Ledger:
    def __init__(self, build: Build, name: str) -> None:
        self._build, self._table, self._shadow = build, TABLES[name], SHADOWS[name]
        self._key = ", ".join(self._table.key)
        self._identity = "file_id, line" + (", asset_id, tag" if name == "readings" else "")

    def add(self, rows: str, scope: Scope = EVERYTHING) -> None:
        """Merge in the rows of a query, which has `file_id` and `line` and lies in the scope."""
        self._temporary("ledger_in", f"SELECT *, {_AS_LOADED} FROM ({rows})")
        self._make_room_for_attributes()
        self._temporary("ledger_old", self._sharing_keys(self.stored(scope), "FROM ledger_in"))
        self._settle("FROM ledger_old UNION ALL BY NAME FROM ledger_in")

    def remove(self, file_ids: Collection[int], with_keys_in: Collection[int] = ()) -> None:
        """Take out the files' rows, and bring back those that they had replaced.

        The files `with_keys_in` lose their rows of the same keys too.
        """
        meant, store = records.among(file_ids), self._build.store
        for scope in self.scopes_of(file_ids):
            stored = self.stored(scope)
            if self._table.is_series and not store.parts(self._shadow.name, scope):
                counts = f"SELECT file_id, outcome, -count(*) AS n FROM ({stored})"
                records.add_outcomes(self._build, f"{counts} WHERE {meant} GROUP BY ALL")
                store.delete(self._table.name, meant, scope)
                continue
            self._temporary(
                "ledger_old", self._sharing_keys(stored, f"FROM ({stored}) WHERE {meant}")
            )
            self._settle(f"FROM ledger_old WHERE NOT {records.among([*file_ids, *with_keys_in])}")
            records.add_outcomes(
                self._build,
                f"""SELECT file_id, 'repeated' AS outcome, 1 AS n
                    FROM ledger_old WHERE {records.among(with_keys_in)}""",
            )
        self._drop_empty_attributes()

    def publish(self) -> None:
        """Bring a small table up to date with its shadow."""
        if not self._table.is_series:
            rows = f"FROM {self._shadow.name} WHERE outcome = 'loaded'"
            own = [identifier(column.name) for column in self._table.columns]
            selected = ", ".join([*own, *attributes.typed(self._build, rows)])
            self._build.write(self._table.name, f"SELECT {selected} {rows}")

    def stored(self, scope: Scope) -> str:
        """A query for the scope's rows of all three kinds."""
        if not self._table.is_series:
            return f"FROM {self._shadow.name}"
        loaded, others = (
            self._build.store.scan(t.name, scope) for t in (self._table, self._shadow)
        )
        return f"SELECT *, {_AS_LOADED} FROM ({loaded}) UNION ALL BY NAME ({others})"

    def scopes_of(self, file_ids: Collection[int]) -> list[Scope]:
        """Periods of bounded size that hold all the files' rows."""
        if not self._table.is_series:
            return [EVERYTHING] if file_ids else []
        spans = self._build.query(
            f"""SELECT first_ts, last_ts FROM {FILES.name}
                WHERE {records.among(file_ids)} AND first_ts IS NOT NULL ORDER BY first_ts"""
        )
        scopes = [Scope(None, first, last + TICK) for first, last in spans]
        if len(scopes) > 8:
            scopes = [Scope(None, spans[0][0], max(last for _, last in spans) + TICK)]
        return list(self._build.store.slices(self._table.name, scopes))

    def _settle(self, candidates: str) -> None:
        """Put the candidates, each with its outcome, in the place of the table `ledger_old`."""
        self._temporary("ledger_new", self._decided(candidates))
        records.add_outcomes(
            self._build,
            """SELECT file_id, replace(outcome, 'redundant', 'repeated') AS outcome, count(*) AS n
               FROM ledger_new GROUP BY ALL
               UNION ALL SELECT file_id, outcome, -count(*) FROM ledger_old GROUP BY ALL""",
        )
        kinds = {self._shadow.name: "outcome <> 'redundant'"}
        if self._table.is_series:
            kinds = {
                self._table.name: "outcome = 'loaded'",
                self._shadow.name: "outcome IN ('repeated', 'replaced')",
            }
        same = _equal([*self._identity.split(", "), "outcome", "by_file_id", "by_line"])
        for name, kind in kinds.items():
            self._temporary(
                "ledger_out", f"FROM ledger_old a ANTI JOIN ledger_new b ON {same} WHERE {kind}"
            )
            self._apply(name, f"FROM ledger_new a ANTI JOIN ledger_old b ON {same} WHERE {kind}")

    def _decided(self, candidates: str) -> str:
        rows = f"SELECT * EXCLUDE (outcome, by_file_id, by_line) FROM ({candidates})"
        if not self._build.query(
            f"SELECT 1 FROM ({rows}) GROUP BY {self._key} HAVING count(*) > 1 LIMIT 1"
        ):
            return f"SELECT *, {_AS_LOADED} FROM ({rows})"
        left_out = {*self._table.key, "file_id", "line", "quality"}
        values = [
            identifier(c) for c in self._build.connection.sql(rows).columns if c not in left_out
        ]
        # A rolling export repeats a row in every version. The first and the last of those are
        # all that forgetting or remapping the file needs, so the rest are `redundant`.
        return f"""
            WITH rows AS (
                SELECT *, hash({", ".join(values)}) AS content FROM ({rows})
                JOIN (SELECT file_id, hash(path) AS place FROM {FILES.name}) USING (file_id)
            ), compared AS (
                SELECT *, last_value(content) OVER whole AS final,
                    last_value(file_id) OVER whole AS final_file,
                    last_value(line) OVER whole AS final_line,
                    lag(content) OVER chain = content AND (
                        lag(file_id) OVER chain = file_id OR (
                            lag(place) OVER chain = place AND lead(place) OVER chain = place
                            AND lead(content) OVER chain = content
                            AND lead(file_id) OVER chain <> file_id
                        )
                    ) AS is_redundant
                FROM rows
                WINDOW chain AS (PARTITION BY {self._key} ORDER BY file_id, line),
                    whole AS (chain ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING)
            )
            SELECT * EXCLUDE (content, place, final, final_file, final_line, is_redundant),
                CASE WHEN is_redundant THEN 'redundant'
                     WHEN content <> final THEN 'replaced'
                     WHEN count_if(content = final) OVER chain = 1 THEN 'loaded'
                     ELSE 'repeated' END AS outcome,
                if(content <> final, final_file, NULL) AS by_file_id,
                if(content <> final, final_line, NULL) AS by_line
            FROM compared WINDOW chain AS (PARTITION BY {self._key} ORDER BY file_id, line)"""

    def _apply(self, name: str, joining: str) -> None:
        build = self._build
        is_leaving = f"({self._identity}) IN (SELECT {self._identity} FROM ledger_out)"
        if not self._table.is_series:
            build.query(f"DELETE FROM {name} WHERE {is_leaving}")
            build.query(f"INSERT INTO {name} BY NAME {joining}")
            build.log.record(name)
            return
        for scope in self._periods("FROM ledger_out"):
            build.store.delete(name, is_leaving, scope)
        for scope in self._periods(joining):
            build.store.append(name, f"FROM ({joining}) WHERE {scope.condition()}")

    def _periods(self, rows: str) -> Iterator[Scope]:
        counted = self._build.connection.sql(
            f"""SELECT floor(epoch_us(ts) / {HOUR_MICROSECONDS})::BIGINT AS hour, count(*)
                FROM ({rows}) GROUP BY hour ORDER BY hour"""
        ).fetchnumpy()
        return (as_scope(*period) for period in periods(*counted.values()))

    def _sharing_keys(self, rows: str, others: str) -> str:
        return f"FROM ({rows}) a SEMI JOIN ({others}) b ON {_equal(self._table.key)}"

    def _make_room_for_attributes(self) -> None:
        if self._table.is_open:
            for name in self._attributes("ledger_in"):
                self._build.query(
                    f"ALTER TABLE {self._shadow.name} ADD COLUMN IF NOT EXISTS {name} VARCHAR"
                )

    def _drop_empty_attributes(self) -> None:
        if self._table.is_open:
            for name in self._attributes(self._shadow.name):
                if not self._build.value(f"SELECT count({name}) FROM {self._shadow.name}"):
                    self._build.query(f"ALTER TABLE {self._shadow.name} DROP COLUMN {name}")

    def _attributes(self, table: str) -> list[str]:
        names = self._build.connection.sql(f"FROM {table}").columns
        return [identifier(name) for name in names if name.startswith(attributes.PREFIX)]

    def _temporary(self, name: str, rows: str) -> None:
        self._build.query(f"CREATE OR REPLACE TEMP TABLE {name} AS {rows}")


def _equal(columns: Collection[str]) -> str:
    return " AND ".join(f"a.{name} IS NOT DISTINCT FROM b.{name}" for name in columns)
