slice_name: Worklist
viz_type: table
params:
  viz_type: table
  query_mode: raw
  all_columns: [rank, asset_id, site, urgency, action, due_at, reason]
  order_by_cols: ['["rank", true]']
  row_limit: 200
  show_cell_bars: false
  allow_render_html: false
  table_timestamp_format: '%Y-%m-%d %H:%M'
  column_config:
    rank: {d3NumberFormat: ',.0f'}
    due_at: {columnWidth: 120}
    site: {columnWidth: 110}
    action: {columnWidth: 170}
uuid: 5af5a2f9-e34f-5221-bb5b-b02b1345a5a7
dataset_uuid: 3cc9a74e-44e8-5461-9c52-aa6cbb098f66
version: 1.0.0
