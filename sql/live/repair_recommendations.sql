-- Every asset's three likeliest repairs as of the build.
SELECT
    fleet.asset_id,
    said.as_of,
    said.rank,
    said.action,
    said.probability,
    said.is_advised,
    said.evidence,
    said.status,
    said.repair_probability,
    said.last_alarm_at,
    said.model_version
FROM internal.alarm_assets AS fleet,
    live.repair_recommendations_at(fleet.asset_id, build_as_of()) AS said
