slice_name: Data up to (UTC)
viz_type: big_number_total
params:
  viz_type: big_number_total
  metric: {expressionType: SQL, label: as_of, sqlExpression: MAX(as_of) FILTER (WHERE as_of = build_as_of()),
    hasCustomLabel: true}
  force_timestamp_formatting: true
  time_format: '%Y-%m-%d %H:%M'
  header_font_size: 0.5
uuid: a2bf36b2-14b7-5a10-b4f8-5ac62698b5be
dataset_uuid: f3a5fb8f-fa33-59b8-aa06-918ec7281e9b
version: 1.0.0
