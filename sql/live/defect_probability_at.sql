-- What today's model says of one asset from its readings up to a time: the rows of
-- `defect_probability` for the last whole hour that has a score, which `ts` names.
CREATE OR REPLACE MACRO live.defect_probability_at(asset, at_ts) AS TABLE
-- The arguments are read where no table is in scope, or a caller's `ts` would mean the table's.
WITH asked AS (
    SELECT asset::VARCHAR AS asked_id, at_ts::TIMESTAMPTZ AS asked_at
),

newest AS (
    SELECT asset_id, max(ts) AS ts
    FROM defect_probability
    JOIN asked ON asset_id = asked_id AND ts <= asked_at
    GROUP BY asset_id
),

-- A join with a view would come only after the whole fleet's features were gathered.
vectors AS (
    SELECT asset_id, ts, list(struct_pack(*COLUMNS(* EXCLUDE (asset_id, ts)))) AS features
    FROM condition_features
    JOIN newest USING (asset_id, ts)
    GROUP BY asset_id, ts
)

SELECT
    asset_id,
    ts,
    unnest(score_defects(serving_version('defect_probability'), kind, features), recursive := true),
    serving_version('defect_probability') AS model_version
FROM vectors
JOIN internal.defect_kinds USING (asset_id)
