slice_name: Assets with stale data
viz_type: big_number_total
params:
  viz_type: big_number_total
  metric: {expressionType: SQL, label: assets, sqlExpression: COUNT(DISTINCT asset_id), hasCustomLabel: true}
  adhoc_filters:
  - {expressionType: SQL, clause: WHERE, sqlExpression: is_stale}
  y_axis_format: ',d'
  header_font_size: 0.5
uuid: 8231f916-36d9-584f-8fd2-72521542bf08
dataset_uuid: 891f568f-8818-5c31-b7b9-c4142c70b752
version: 1.0.0
