from datetime import UTC, datetime, timedelta

import pytest

from warehouse import predictions
from warehouse.build import Request
from warehouse.drafting import drafting
from warehouse.quoting import literal
from warehouse.storage.folder import Folder

NOON = datetime.now(UTC).replace(hour=12, minute=0, second=0, microsecond=0)


@pytest.mark.parametrize(
    ("hours_ago", "kept"),
    [
        pytest.param([25, 24, 23], [1, 2, 3], id="every build of the last two days"),
        pytest.param([121, 120, 97, 96, 24], [1, 3, 5], id="then the first of each day"),
        pytest.param([24 * 31, 24 * 29, 24], [2, 3], id="until history_days"),
        pytest.param([24 * 40, 24 * 35], [2], id="but always the newest"),
    ],
)
def test_history_keeps(plant, hours_ago, kept):
    plant.write("gridvitals.toml", "[operations]\nhistory_days = 30")
    with drafting(Folder(plant.root), Request()) as build:
        for build_id, hours in enumerate(hours_ago, 1):
            time = literal(NOON - timedelta(hours=hours))
            build.query(
                f"""INSERT INTO builds (build_id, built_at, as_of)
                    VALUES ({build_id}, {time}, {time})"""
            )
            build.store.append(
                "health_forecast_history",
                f"""FROM health_forecast_history WHERE false UNION ALL BY NAME
                    SELECT 'P1' AS asset_id, {time} AS as_of, 3 AS horizon_hours,
                           0.5 AS tci, 0.4 AS tci_low, 0.6 AS tci_high, false AS is_stale,
                           {build_id} AS build_id""",
            )
        predictions.expire(build)
        left = build.query("SELECT build_id FROM health_forecast_history ORDER BY build_id")
        build.query("DELETE FROM builds")
    assert [build_id for (build_id,) in left] == kept
