SELECT
    model,
    subject,
    date_trunc('quarter', as_of AT TIME ZONE 'UTC') AT TIME ZONE 'UTC' AS quarter,
    count(*) AS predictions,
    avg(is_right::INT) AS share_right,
    count(*) FILTER (is_flagged) AS flagged,
    avg(is_right::INT) FILTER (is_flagged) AS share_flagged_right,
    count(*) FILTER (has_happened) AS happened,
    avg(is_flagged::INT) FILTER (has_happened) AS share_happened_flagged,
    avg(predicted) FILTER (actual IS NOT NULL) AS mean_predicted,
    avg(actual) FILTER (predicted IS NOT NULL) AS mean_actual,
    sqrt(avg((predicted - actual) ** 2)) AS rmse
FROM prediction_outcomes
GROUP BY model, subject, quarter
