-- A rank needs the whole fleet, and changes only with a build. So this face reads the stored list,
-- where one asset costs the same in any fleet.
SELECT
    rank, asset_id, urgency, reason, action, due_at, priority, criticality, sources, asset_type,
    site, as_of, model_version
FROM main.worklist
ORDER BY rank
