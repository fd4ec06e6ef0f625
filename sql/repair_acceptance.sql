-- How the managers answered the recommendations of each week.
WITH last_words AS (
    SELECT
        as_of,
        arg_max(verdict, (given_at, line)) AS verdict,
        arg_max(rating, (given_at, line)) AS rating,
        count(correct_action) > 0 AS is_corrected
    FROM feedback
    WHERE as_of <= build_as_of()
    GROUP BY asset_id, as_of, action
),

weeks AS (
    SELECT
        date_trunc('week', as_of AT TIME ZONE 'UTC') AT TIME ZONE 'UTC' AS week,
        count(*) AS answers,
        count(*) FILTER (verdict = 'accept') AS accepted,
        count(*) FILTER (verdict = 'reject') AS rejected,
        count(*) FILTER (verdict = 'reject' AND is_corrected) AS corrected,
        avg(rating) AS mean_rating
    FROM last_words
    GROUP BY week
)

SELECT
    week,
    answers,
    accepted,
    rejected,
    corrected,
    accepted::DOUBLE / nullif(accepted + rejected, 0) AS acceptance_rate,
    (sum(accepted) OVER so_far)::DOUBLE / nullif(sum(accepted + rejected) OVER so_far, 0)
        AS acceptance_rate_to_date,
    mean_rating
FROM weeks
WINDOW so_far AS (ORDER BY week)
