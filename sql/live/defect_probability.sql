SELECT
    asset_id,
    ts,
    -- One row per defect type, with the columns from `defect_type` to `algorithm`.
    unnest(score_defects(serving_version('defect_probability'), kind, features), recursive := true),
    serving_version('defect_probability') AS model_version
FROM internal.condition_vectors
JOIN internal.defect_kinds USING (asset_id)
WHERE ts <= build_as_of()
