SELECT target, feature, bin, n, events, woe, assets, position, lower_bound, upper_bound
FROM internal.woe
WHERE model_version = serving_version('defect_risk')
