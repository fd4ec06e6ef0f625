SELECT feature, register_column, information_value, is_used, note
FROM internal.risk_features
WHERE model_version = serving_version('defect_risk')
