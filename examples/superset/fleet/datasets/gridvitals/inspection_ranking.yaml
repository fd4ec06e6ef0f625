table_name: inspection_ranking
schema: public
columns:
- {column_name: rank, type: BIGINT}
- {column_name: asset_id, type: TEXT}
- {column_name: probability, type: DOUBLE PRECISION}
- {column_name: reasons, type: TEXT}
metrics:
- {metric_name: count, expression: COUNT(*)}
uuid: 51f425b2-ab06-5e27-8131-e62b828fd9e7
database_uuid: a741c2d3-3514-56d1-8697-34a31db847cc
version: 1.0.0
