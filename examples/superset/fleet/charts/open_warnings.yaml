slice_name: Assets with an open warning
viz_type: big_number_total
params:
  viz_type: big_number_total
  metric: {expressionType: SQL, label: assets, sqlExpression: COUNT(DISTINCT asset_id), hasCustomLabel: true}
  adhoc_filters:
  - {expressionType: SQL, clause: WHERE, sqlExpression: is_open}
  y_axis_format: ',d'
  header_font_size: 0.5
uuid: 73a19bb4-6943-52ee-88f8-1f6216d7f81f
dataset_uuid: 9ed2f97a-8ac2-522c-94d7-c780b5cd4f24
version: 1.0.0
