slice_name: Hours remaining (live model)
viz_type: table
params:
  viz_type: table
  query_mode: raw
  all_columns: [asset_id, target, hours, hours_low, hours_high]
  order_by_cols: ['["hours", true]']
  row_limit: 100
  show_cell_bars: false
  allow_render_html: false
  table_timestamp_format: '%Y-%m-%d %H:%M'
  column_config:
    hours: {d3NumberFormat: ',.0f'}
    hours_low: {d3NumberFormat: ',.0f'}
    hours_high: {d3NumberFormat: ',.0f'}
  adhoc_filters:
  - {expressionType: SQL, clause: WHERE, sqlExpression: NOT is_stale}
uuid: bd19dd6e-915c-523e-a037-f3401f527f8f
dataset_uuid: 38232686-990c-54b5-9748-ceec158f37d2
version: 1.0.0
