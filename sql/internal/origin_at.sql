-- Where an asset's forecasts start at a time: its newest index row, and its newest known index.
CREATE OR REPLACE MACRO internal.origin_at(asset, at_ts) AS TABLE
-- The arguments are read where no table is in scope, or a caller's `ts` would mean the table's.
WITH asked AS (
    SELECT
        asset::VARCHAR AS asked_id,
        if(at_ts::TIMESTAMPTZ > build_as_of(), build_as_of(), at_ts::TIMESTAMPTZ) AS asked_at
),

newest AS (
    SELECT
        asset_id,
        asked_at,
        max(ts) AS read_at,
        max(ts) FILTER (tci IS NOT NULL) AS known_at,
        arg_max(tci, ts) AS known_tci,
        arg_max(worst_tag, ts) AS known_worst_tag
    FROM asset_health
    JOIN asked ON asset_id = asked_id AND ts <= asked_at
    GROUP BY asset_id, asked_at
)

FROM newest JOIN internal.outlook_assets USING (asset_id)
