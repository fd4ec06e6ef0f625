slice_name: Alarms an hour, by site
viz_type: echarts_timeseries_line
params:
  viz_type: echarts_timeseries_line
  x_axis: month
  time_grain_sqla: P1M
  metrics:
  - {expressionType: SQL, label: alarms an hour, sqlExpression: MAX(alarms_per_hour), hasCustomLabel: true}
  groupby: [site]
  adhoc_filters:
  - {expressionType: SQL, clause: WHERE, sqlExpression: month > build_as_of() - interval '365 days'}
  limit: 10
  timeseries_limit_metric: {expressionType: SQL, label: alarms an hour, sqlExpression: MAX(alarms_per_hour),
    hasCustomLabel: true}
  order_desc: true
  row_limit: 10000
  y_axis_format: .1f
  x_axis_time_format: smart_date
  show_legend: true
  rich_tooltip: true
uuid: e374af0f-5247-5e21-b1ac-acf8ea9ae753
dataset_uuid: 8f2cd3b2-f8c4-5862-8048-7e2c0c11eff7
version: 1.0.0
