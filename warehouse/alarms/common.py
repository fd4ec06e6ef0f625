"""What the alarm transforms share."""

import ibis
import ibis.expr.types as ir

SECOND = 1_000_000
MINUTE, HOUR, DAY = 60 * SECOND, 3600 * SECOND, 86_400 * SECOND
NO_SITE = "(no site)"


@ibis.udf.scalar.builtin(name="unix_micros", signature=(("timestamp('UTC')",), "int64"))
def micros(ts: ir.Value) -> ir.Value:
    """Microseconds since 1970. Arithmetic on zoned times is many times slower in DuckDB."""


def month_of(ts: ir.TimestampValue) -> ir.TimestampValue:
    """Its start in UTC. It has no zone: truncating a zoned time is several times slower."""
    return (micros(ts) // 1000).as_timestamp("ms").truncate("M")


def with_site(alarms: ir.Table, assets: ir.Table) -> ir.Table:
    joined = alarms.left_join(assets.select("asset_id", "site"), "asset_id")
    return joined.select(*alarms.columns, site=joined.site.fill_null(NO_SITE))


def described(rows: ir.Table, kinds: ir.Table) -> ir.Table:
    texts = kinds.select("description", kind="alarm")
    return rows.left_join(texts, rows.alarm == texts.kind).drop("kind")
