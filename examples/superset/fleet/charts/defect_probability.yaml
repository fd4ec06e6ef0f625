slice_name: 'Defect probability: daily peak of the ten highest'
viz_type: echarts_timeseries_line
params:
  viz_type: echarts_timeseries_line
  x_axis: ts
  time_grain_sqla: P1D
  metrics:
  - {expressionType: SQL, label: probability, sqlExpression: MAX(probability), hasCustomLabel: true}
  groupby: [asset_id]
  adhoc_filters:
  - {expressionType: SQL, clause: WHERE, sqlExpression: ts > build_as_of() - interval '90 days'}
  limit: 10
  timeseries_limit_metric: {expressionType: SQL, label: probability, sqlExpression: MAX(probability),
    hasCustomLabel: true}
  order_desc: true
  row_limit: 10000
  y_axis_format: .0%
  x_axis_time_format: smart_date
  show_legend: true
  rich_tooltip: true
uuid: 3ca3c940-a757-543d-97ed-e8e2b8f2adc9
dataset_uuid: 71cf0be9-56c4-5bce-b3c0-c0e3e8924674
version: 1.0.0
