WITH counted AS (
    SELECT {'n': count(COLUMNS(*)), 'n_distinct': count(DISTINCT COLUMNS(*))} FROM assets
),
by_column AS (
    UNPIVOT counted ON COLUMNS(*) INTO NAME column_name VALUE counts
),
changed AS (
    SELECT
        count(raw.commissioned_on) FILTER (clean.commissioned_on IS NULL) AS started,
        count(*) FILTER (raw.retired_on <= build_as_of() AND clean.retired_on IS NULL) AS ended,
        count(raw.latitude) FILTER (raw.latitude IS DISTINCT FROM clean.latitude) AS north,
        count(raw.longitude) FILTER (raw.longitude IS DISTINCT FROM clean.longitude) AS east,
        count(*) FILTER (clean.is_location_filled) AS filled
    FROM assets AS raw
    JOIN clean_assets AS clean USING (asset_id)
),
fleet AS (SELECT count(*) AS n FROM assets)
SELECT
    column_name,
    fleet.n - counts.n AS n_missing,
    1 - counts.n / fleet.n::DOUBLE AS share_missing,
    counts.n_distinct AS n_distinct,
    CASE column_name
        WHEN 'commissioned_on' THEN started
        WHEN 'retired_on' THEN ended
        WHEN 'latitude' THEN north
        WHEN 'longitude' THEN east
        ELSE 0
    END AS n_set_aside,
    if(column_name IN ('latitude', 'longitude'), filled, 0) AS n_filled
FROM by_column, changed, fleet
WHERE fleet.n > 0
