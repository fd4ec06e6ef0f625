table_name: alarm_kpis
schema: public
columns:
- {column_name: site, type: TEXT}
- {column_name: month, type: TIMESTAMP WITH TIME ZONE, is_dttm: true}
- {column_name: alarms_per_hour, type: DOUBLE PRECISION}
metrics:
- {metric_name: count, expression: COUNT(*)}
uuid: 8f2cd3b2-f8c4-5862-8048-7e2c0c11eff7
database_uuid: a741c2d3-3514-56d1-8697-34a31db847cc
version: 1.0.0
