SELECT
    fleet.asset_id, as_of, horizon_hours, tci, tci_low, tci_high, method, is_stale, model_version
FROM internal.outlook_assets AS fleet, live.health_forecast_at(fleet.asset_id, build_as_of())
