-- Where an asset's forecasts start at a time: its newest index row, and its newest known index.
CREATE OR REPLACE MACRO internal.origin_at(asset, at_ts) AS TABLE
-- The arguments are read where no table is in scope, or a caller's `ts` would mean the table's.
WITH asked AS (
    SELECT
        asset::VARCHAR AS asked_id,
        if(at_ts::TIMESTAMPTZ > build_as_of(), build_as_of(), at_ts::TIMESTAMPTZ) AS asked_at
),

wanted AS (
    SELECT
        outlook.*,
        asked_at,
        if(asked_at >= last_known_ts, last_known_ts, first_ts) AS searched_from
    FROM internal.outlook_assets AS outlook JOIN asked ON asset_id = asked_id
),

newest AS (
    SELECT
        wanted.asset_id,
        max(ts) AS read_at,
        max(ts) FILTER (tci IS NOT NULL) AS known_at,
        arg_max(tci, ts) AS known_tci,
        arg_max(worst_tag, ts) FILTER (tci IS NOT NULL) AS known_worst_tag
    FROM asset_health AS health
    JOIN wanted ON health.asset_id = wanted.asset_id AND ts >= searched_from AND ts <= asked_at
    GROUP BY wanted.asset_id
)

-- After an inner join the planner would expect many rows, and read the whole fleet's series
-- instead of handing this asset and time down to the scan.
FROM wanted LEFT JOIN newest USING (asset_id)
