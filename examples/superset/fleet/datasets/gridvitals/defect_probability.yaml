table_name: defect_probability
schema: public
columns:
- {column_name: asset_id, type: TEXT}
- {column_name: ts, type: TIMESTAMP WITH TIME ZONE, is_dttm: true}
- {column_name: defect_type, type: TEXT}
- {column_name: probability, type: DOUBLE PRECISION}
metrics:
- {metric_name: count, expression: COUNT(*)}
uuid: 71cf0be9-56c4-5bce-b3c0-c0e3e8924674
database_uuid: a741c2d3-3514-56d1-8697-34a31db847cc
version: 1.0.0
