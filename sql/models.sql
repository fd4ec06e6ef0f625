SELECT
    model,
    model_version,
    CASE WHEN is_serving THEN 'serving' WHEN is_accepted THEN 'replaced' ELSE 'rejected' END
        AS status,
    is_serving,
    is_pinned,
    algorithm,
    note,
    verdict,
    trained_at,
    data_start,
    data_end,
    settings,
    parameters,
    seed,
    libraries,
    train_seconds
FROM internal.model_versions
UNION ALL BY NAME
SELECT model, status, false AS is_serving, false AS is_pinned, note
FROM internal.model_problems
