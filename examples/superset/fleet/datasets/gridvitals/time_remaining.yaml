table_name: time_remaining
schema: live
columns:
- {column_name: asset_id, type: TEXT}
- {column_name: target, type: TEXT}
- {column_name: tag, type: TEXT}
- {column_name: hours, type: DOUBLE PRECISION}
- {column_name: hours_low, type: DOUBLE PRECISION}
- {column_name: hours_high, type: DOUBLE PRECISION}
- {column_name: is_stale, type: BOOLEAN}
metrics:
- {metric_name: count, expression: COUNT(*)}
uuid: 38232686-990c-54b5-9748-ceec158f37d2
database_uuid: a741c2d3-3514-56d1-8697-34a31db847cc
version: 1.0.0
