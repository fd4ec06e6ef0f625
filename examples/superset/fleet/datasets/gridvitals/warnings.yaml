table_name: warnings
schema: public
columns:
- {column_name: asset_id, type: TEXT}
- {column_name: is_open, type: BOOLEAN}
metrics:
- {metric_name: count, expression: COUNT(*)}
uuid: 9ed2f97a-8ac2-522c-94d7-c780b5cd4f24
database_uuid: a741c2d3-3514-56d1-8697-34a31db847cc
version: 1.0.0
