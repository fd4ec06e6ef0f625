slice_name: Assets to visit now
viz_type: big_number_total
params:
  viz_type: big_number_total
  metric: {expressionType: SQL, label: assets, sqlExpression: COUNT(DISTINCT asset_id), hasCustomLabel: true}
  adhoc_filters:
  - {expressionType: SQL, clause: WHERE, sqlExpression: urgency = 'now'}
  y_axis_format: ',d'
  header_font_size: 0.5
uuid: e9fe4ca3-c985-5ec7-be67-a29fb8fdd68f
dataset_uuid: 3cc9a74e-44e8-5461-9c52-aa6cbb098f66
version: 1.0.0
