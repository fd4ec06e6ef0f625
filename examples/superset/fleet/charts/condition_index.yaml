slice_name: 'Condition index: daily low of the ten worst assets'
viz_type: echarts_timeseries_line
params:
  viz_type: echarts_timeseries_line
  x_axis: ts
  time_grain_sqla: P1D
  metrics:
  - {expressionType: SQL, label: tci, sqlExpression: MIN(tci), hasCustomLabel: true}
  groupby: [asset_id]
  adhoc_filters:
  - {expressionType: SQL, clause: WHERE, sqlExpression: ts > build_as_of() - interval '90 days'}
  limit: 10
  timeseries_limit_metric: {expressionType: SQL, label: tci, sqlExpression: MIN(tci), hasCustomLabel: true}
  order_desc: false
  row_limit: 10000
  y_axis_format: .2f
  x_axis_time_format: smart_date
  show_legend: true
  rich_tooltip: true
uuid: 55e82039-a871-5a51-a8ad-d8c9b87c42d0
dataset_uuid: 252ce84a-2c53-5f7d-bf35-43b43b16a121
version: 1.0.0
