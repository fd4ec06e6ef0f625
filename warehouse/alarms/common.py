"""What the alarm transforms share."""

import ibis
import ibis.expr.types as ir

SECOND = 1_000_000
MINUTE, HOUR = 60 * SECOND, 3600 * SECOND
NO_SITE = "(no site)"


@ibis.udf.scalar.builtin(name="unix_micros", signature=(("timestamp('UTC')",), "int64"))
def micros(ts: ir.Value) -> ir.Value:
    """Microseconds since 1970. Arithmetic on zoned times is many times slower in DuckDB."""


def with_site(alarms: ir.Table, assets: ir.Table) -> ir.Table:
    joined = alarms.left_join(assets.select("asset_id", "site"), "asset_id")
    return joined.select(*alarms.columns, site=joined.site.fill_null(NO_SITE))


def described(rows: ir.Table, kinds: ir.Table, alarm: str = "alarm") -> ir.Table:
    texts = kinds.select("description", kind="alarm")
    return rows.left_join(texts, rows[alarm] == texts.kind).drop("kind")
