table_name: asset_health
schema: public
columns:
- {column_name: asset_id, type: TEXT}
- {column_name: ts, type: TIMESTAMP WITH TIME ZONE, is_dttm: true}
- {column_name: tci, type: DOUBLE PRECISION}
metrics:
- {metric_name: count, expression: COUNT(*)}
uuid: 252ce84a-2c53-5f7d-bf35-43b43b16a121
database_uuid: a741c2d3-3514-56d1-8697-34a31db847cc
version: 1.0.0
