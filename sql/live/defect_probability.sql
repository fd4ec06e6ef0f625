WITH scored AS (
    SELECT
        vectors.asset_id,
        vectors.ts,
        unnest(
            score_defects(serving_version('defect_probability'), kinds.kind, vectors.features)
        ) AS score
    FROM internal.condition_vectors AS vectors
    JOIN internal.defect_kinds AS kinds USING (asset_id)
    WHERE vectors.ts <= build_as_of()
)
SELECT
    asset_id,
    ts,
    score.defect_type,
    score.probability,
    score.is_warning,
    score.threshold,
    score.lead_hours,
    score.tag,
    score.top_tags,
    score.algorithm,
    serving_version('defect_probability') AS model_version
FROM scored
