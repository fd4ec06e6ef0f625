table_name: worklist
schema: public
columns:
- {column_name: rank, type: BIGINT}
- {column_name: asset_id, type: TEXT}
- {column_name: site, type: TEXT}
- {column_name: urgency, type: TEXT}
- {column_name: action, type: TEXT}
- {column_name: due_at, type: TIMESTAMP WITH TIME ZONE, is_dttm: true}
- {column_name: reason, type: TEXT}
metrics:
- {metric_name: count, expression: COUNT(*)}
uuid: 3cc9a74e-44e8-5461-9c52-aa6cbb098f66
database_uuid: a741c2d3-3514-56d1-8697-34a31db847cc
version: 1.0.0
