SELECT
    versions.model,
    versions.model_version,
    versions.is_serving,
    scores.subject,
    scores.split,
    scores.metric,
    scores.value,
    scores.baseline,
    scores.baseline_value,
    scores.n
FROM internal.model_scores AS scores
JOIN internal.model_versions AS versions USING (model_version)
