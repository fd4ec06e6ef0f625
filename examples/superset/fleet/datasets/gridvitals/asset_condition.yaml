table_name: asset_condition
schema: public
columns:
- {column_name: asset_id, type: TEXT}
- {column_name: is_stale, type: BOOLEAN}
metrics:
- {metric_name: count, expression: COUNT(*)}
uuid: 891f568f-8818-5c31-b7b9-c4142c70b752
database_uuid: a741c2d3-3514-56d1-8697-34a31db847cc
version: 1.0.0
