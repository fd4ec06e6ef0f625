"""Each asset's limits: what the user gave in `tags`, completed by what was learned."""

from warehouse.build import Build

TAG_SETTINGS = """
    WITH fleet AS (
        SELECT asset_id, asset_type
        FROM (SELECT DISTINCT asset_id FROM internal.signals) LEFT JOIN assets USING (asset_id)
    ), applying AS (
        SELECT fleet.asset_id, tags.* EXCLUDE (asset_id, asset_type), 1 AS breadth
        FROM fleet JOIN tags USING (asset_id)
        UNION ALL
        SELECT fleet.asset_id, tags.* EXCLUDE (asset_id, asset_type), 2
        FROM fleet JOIN tags USING (asset_type) WHERE tags.asset_id IS NULL
        UNION ALL
        SELECT fleet.asset_id, tags.* EXCLUDE (asset_id, asset_type), 3
        FROM fleet, tags WHERE tags.asset_id IS NULL AND tags.asset_type IS NULL
    ), narrowest AS (
        SELECT asset_id, tag,
               arg_min(component, breadth) AS component, arg_min(lower(role), breadth) AS role,
               arg_min(unit, breadth) AS unit, arg_min(weight, breadth) AS weight,
               -- Limits come from one row: a pair from two rows was never meant by anyone.
               arg_min({low: limit_low, high: limit_high, breadth: breadth}, breadth)
                   FILTER (coalesce(limit_low, limit_high) IS NOT NULL) AS limits,
               arg_min(nominal, breadth) AS nominal,
               min(breadth) FILTER (nominal IS NOT NULL) AS nominal_breadth
        FROM applying GROUP BY asset_id, tag
    ), contexts AS (
        SELECT asset_id, list(tag ORDER BY tag) AS context_tags
        FROM narrowest WHERE role = 'context' GROUP BY asset_id
    )
    SELECT asset_id, tag, coalesce(component, 'general') AS component, role, unit,
           greatest(coalesce(weight, 1), 0) AS weight, limits.low AS limit_low,
           limits.high AS limit_high, context_tags,
           CASE WHEN nominal_breadth <= coalesce(limits.breadth, 3) THEN nominal END AS nominal
    FROM internal.signals
    LEFT JOIN narrowest USING (asset_id, tag) LEFT JOIN contexts USING (asset_id)"""


def tag_rules(baselines: str) -> str:
    """The query of `internal.tag_rules`, given the name of a table of baselines."""
    return f"""
        WITH merged AS (
            SELECT asset_id, tag, component, unit, weight, first_ts, kind, is_provisional,
                   learned_from, learned_until, terms IS NOT NULL AS has_context,
                   coalesce(given.limit_low, given.limit_high) IS NOT NULL AS is_given,
                   CASE WHEN NOT is_given AND kind IN ('on/off', 'counter')
                        THEN coalesce(given.role, 'context')
                        ELSE coalesce(given.role, 'condition') END AS its_role,
                   NOT is_given AND its_role = 'condition' AND learned.limit_low IS NOT NULL
                       AS is_learned,
                   if(is_learned, learned.limit_low, given.limit_low) AS low,
                   if(is_learned, learned.limit_high, given.limit_high) AS high,
                   coalesce(low >= high, false) AS is_inverted,
                   given.nominal AS given_nominal, learned.nominal AS median
            FROM internal.tag_settings AS given
            JOIN internal.signals USING (asset_id, tag)
            LEFT JOIN {baselines} AS learned USING (asset_id, tag)
        ), centred AS (
            SELECT *,
                   -- Nominal may lie on one limit of two, but not on the only one.
                   coalesce(given_nominal BETWEEN low AND high, given_nominal > low,
                            given_nominal < high) AS is_inside,
                   CASE WHEN is_inside AND NOT (is_learned AND has_context) THEN given_nominal
                        WHEN is_learned THEN median
                        WHEN low IS NOT NULL AND high IS NOT NULL THEN (low + high) / 2
                        WHEN coalesce(median > low, median < high, true) AND median IS NOT NULL
                            THEN median
                        -- With no reading inside the limit, the span is a tenth of the limit.
                        ELSE coalesce(low + coalesce(nullif(abs(low), 0), 10) / 10,
                                      high - coalesce(nullif(abs(high), 0), 10) / 10)
                   END AS nominal
            FROM merged
        )
        SELECT asset_id, tag, component, its_role AS role, unit, weight, low AS limit_low, nominal,
               high AS limit_high, is_learned, coalesce(is_provisional, false) AS is_provisional,
               has_context, learned_from, learned_until, first_ts,
               row_number() OVER (PARTITION BY asset_id ORDER BY tag) AS tag_no,
               CASE WHEN NOT is_inverted THEN nullif(nominal - low, 0) END AS low_span,
               CASE WHEN NOT is_inverted THEN nullif(high - nominal, 0) END AS high_span,
               CASE WHEN is_learned AND kind = 'constant' THEN median END AS constant,
               CASE WHEN its_role = 'context' THEN NULL
                    WHEN is_inverted THEN 'limit_low is not below limit_high, so it has no index'
                    WHEN is_given AND NOT is_inside
                        THEN 'nominal is not within the limits, so it is not used'
                    WHEN is_given OR is_learned THEN NULL
                    WHEN kind IS NULL THEN 'no limits, and too little healthy history to learn them'
                    WHEN kind = 'idle' THEN 'no limits, and it has only ever read ' || median::INT
                    ELSE 'no limits, and none can be learned for this ' || kind || ' signal'
               END AS problem
        FROM centred"""


def notes(build: Build) -> list[str]:
    """What a user should know about the limits."""
    [(learned, provisional, unusable)] = build.query(
        """SELECT count_if(is_learned), count_if(is_learned AND is_provisional), count(problem)
           FROM tag_limits"""
    )
    texts = {
        f"Limits were learned for {learned} tags; they stay fixed until --retrain.": learned,
        f"The limits of {provisional} tags rest on little history, and follow it as it grows.": (
            provisional
        ),
        f"{unusable} tags have no usable limits or nominal value: see data_quality.": unusable,
    }
    return [text for text, count in texts.items() if count]
