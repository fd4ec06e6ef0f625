-- What today's model says of one asset from its readings up to a time: the rows of
-- `defect_probability` for the last whole hour with readings, which `ts` names.
CREATE OR REPLACE MACRO live.defect_probability_at(asset, at_ts) AS TABLE
SELECT
    asset_id,
    ts,
    defect_type,
    probability,
    is_warning,
    threshold,
    lead_hours,
    tag,
    top_tags,
    algorithm,
    model_version
FROM live.defect_probability
WHERE asset_id = asset AND ts = (
    SELECT max(ts) FROM defect_probability WHERE asset_id = asset AND ts <= at_ts::TIMESTAMPTZ
)
