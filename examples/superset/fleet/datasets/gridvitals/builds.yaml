table_name: builds
schema: public
columns:
- {column_name: as_of, type: TIMESTAMP WITH TIME ZONE, is_dttm: true}
metrics:
- {metric_name: count, expression: COUNT(*)}
uuid: f3a5fb8f-fa33-59b8-aa06-918ec7281e9b
database_uuid: a741c2d3-3514-56d1-8697-34a31db847cc
version: 1.0.0
