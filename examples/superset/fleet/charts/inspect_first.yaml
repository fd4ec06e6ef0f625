slice_name: Inspect first
viz_type: table
params:
  viz_type: table
  query_mode: raw
  all_columns: [rank, asset_id, probability, reasons]
  order_by_cols: ['["rank", true]']
  row_limit: 100
  show_cell_bars: false
  allow_render_html: false
  table_timestamp_format: '%Y-%m-%d %H:%M'
  column_config:
    probability: {d3NumberFormat: .0%}
uuid: f9733a75-b385-5a70-af1b-c39bdba6bdcb
dataset_uuid: 51f425b2-ab06-5e27-8131-e62b828fd9e7
version: 1.0.0
