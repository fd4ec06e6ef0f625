SELECT
    fleet.asset_id, as_of, target, hours, hours_low, hours_high, tag, method, is_stale,
    model_version
FROM internal.outlook_assets AS fleet, live.time_remaining_at(fleet.asset_id, build_as_of())
