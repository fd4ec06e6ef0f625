SELECT asset_id, tag, ts, role, value, state
FROM internal.tag_series JOIN internal.tag_rules USING (asset_id, tag)
WHERE ts <= build_as_of()
