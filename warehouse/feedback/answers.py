"""From the feedback as it was given to what the recommender acts on and learns from."""

from udfs.repairs import NO_REPAIR

ANSWERS = f"""
    WITH said AS (
        SELECT asset_id, as_of, given_at, line, action AS text, verdict FROM feedback
        WHERE as_of <= build_as_of() AND verdict IS NOT NULL
        UNION ALL
        SELECT asset_id, as_of, given_at, line, correct_action, 'correct' FROM feedback
        WHERE as_of <= build_as_of() AND correct_action IS NOT NULL
    ), labelled AS (
        -- A rejected action also stands as written, which is how the serving model knows it.
        SELECT said.*, unnest([label, if(verdict = 'reject' OR text = '{NO_REPAIR}', text, NULL)])
            AS action
        FROM said
        LEFT JOIN (SELECT text, action AS label FROM action_labels WHERE component IS NULL)
            USING (text)
    )
    SELECT asset_id, as_of, action, verdict, given_at FROM labelled
    WHERE action IS NOT NULL
    -- A later right action for the case replaces an earlier one.
    QUALIFY row_number() OVER (
            PARTITION BY asset_id, as_of, action
            ORDER BY given_at DESC, line DESC, verdict = 'correct' DESC
        ) = 1
        AND (verdict = 'reject' OR given_at >= coalesce(
            max(given_at) FILTER (verdict = 'correct') OVER (PARTITION BY asset_id, as_of), given_at
        ))"""

LESSONS = """
    SELECT asset_id, as_of, action, given_at FROM internal.repair_answers
    WHERE verdict <> 'reject' AND EXISTS (FROM internal.repair_answers WHERE verdict = 'correct')"""
"""Acceptances only weigh against corrections, so until there is one they need no training."""
