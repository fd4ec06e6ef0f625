SELECT share_inspected, share_found, share_found_by_age
FROM internal.risk_gains
WHERE model_version = serving_version('defect_risk')
