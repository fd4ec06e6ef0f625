-- The three likeliest repairs for one asset, as today's model sees its alarms up to a time.
CREATE OR REPLACE MACRO live.repair_recommendations_at(asset, at_ts) AS TABLE
-- The arguments are read where no table is in scope, so that no column can capture them.
WITH ask AS (
    SELECT asset::VARCHAR AS ask_asset, at_ts::TIMESTAMPTZ AS ask_ts
),

-- Planned work, and the manager's last word on each action, since the alarms opened.
cases AS (
    SELECT ask_asset, ask_ts, asset_type, last_alarm_at, alarms, (
        SELECT list({'ts': epoch_us(ts) / 1e6, 'action': action, 'kind': kind}) FROM (
            SELECT ts, action, 'planned' AS kind FROM repair_actions
            WHERE asset_id = ask_asset AND ts > opened_at AND ts <= ask_ts AND is_planned
            UNION ALL
            SELECT max(as_of), action, arg_max(verdict, as_of) FROM internal.repair_answers
            WHERE asset_id = ask_asset AND as_of > opened_at AND as_of <= ask_ts
            GROUP BY action
        )
    ) AS events
    FROM ask
    JOIN internal.alarm_assets ON asset_id = ask_asset AND first_at <= ask_ts,
        internal.open_alarms(ask_asset, ask_ts)
    WHERE (retired_on IS NULL OR retired_on > ask_ts)
        AND serving_version('repair_recommendations') IS NOT NULL
),

advice AS (
    SELECT ask_asset, ask_ts, last_alarm_at, unnest(recommend_repairs(
        serving_version('repair_recommendations'),
        epoch_us(ask_ts) / 1e6,
        asset_type,
        alarms,
        events,
        (SELECT list({'alarm': alarm, 'known_alarm': known_alarm}) FROM alarm_aliases)
    )) AS said
    FROM cases
)

SELECT
    ask_asset AS asset_id,
    ask_ts AS as_of,
    said.rank,
    said.action,
    said.probability,
    said.status = 'advised' AS is_advised,
    said.evidence,
    said.status,
    said.repair_probability,
    last_alarm_at,
    serving_version('repair_recommendations') AS model_version
FROM advice
