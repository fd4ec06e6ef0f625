-- What today's model says of one asset from its readings up to a time: the rows of
-- `defect_probability` for the last whole hour that has a score, which `ts` names.
CREATE OR REPLACE MACRO live.defect_probability_at(asset, at_ts) AS TABLE
SELECT
    asset_id,
    ts,
    unnest(score_defects(serving_version('defect_probability'), kind, features), recursive := true),
    serving_version('defect_probability') AS model_version
FROM internal.condition_vectors
JOIN internal.defect_kinds USING (asset_id)
-- Over the live view, this filter would come only after the asset's whole history was scored.
WHERE asset_id = asset AND ts = (
    SELECT max(ts) FROM defect_probability WHERE asset_id = asset AND ts <= at_ts::TIMESTAMPTZ
)
