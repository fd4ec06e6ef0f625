-- One query a line. Names, types and values must equal PostgreSQL's, in text and in binary.
-- Types
SELECT true, false, NULL, 1::int2, 2::int4, 3::int8, 1.5::float4, 2.5::float8, 'é"\'::text, ''
SELECT 1.50, -0.001, 0.0, 10000.0, 12345678901234567890123, 99990000.00009999, NULL::numeric
SELECT x::float8 FROM (VALUES ('NaN'), ('Infinity'), ('-Infinity'), ('1e15'), ('123456789012.5'), ('1e-5'), ('0.0001'), ('100'), ('0'), ('1e300'), (NULL)) AS t (x)
SELECT x::timestamptz AS a, x::timestamp AS b, x::date AS c FROM (VALUES ('2024-01-01 00:00:00'), ('1999-12-31 23:59:50.12'), ('1950-01-01'), ('infinity'), ('-infinity'), (NULL)) AS t (x)
SELECT '01:02:03.5'::time, '\x00ff'::bytea, 'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11'::uuid, '{"a": 1}'::json AS j
SELECT x::interval FROM (VALUES ('1 year 2 months 3 days 04:05:06.7'), ('-1 day 2 hours'), ('1 month'), ('0 hours'), ('-90 minutes'), (NULL)) AS t (x)
SELECT ARRAY[1, NULL, 3], ARRAY['a b', '', 'NULL', 'c"\', 'd'], '{}'::int[] AS e, NULL::text[] AS n, '{1.5,2}'::float8[] AS f
SELECT array_agg(ts ORDER BY ts) FROM readings WHERE asset_id = 'T1' AND tag = 'oil' AND value < 40.6
SELECT * FROM readings ORDER BY asset_id, tag, ts
SELECT * FROM assets ORDER BY asset_id
-- Names
SELECT count(*), max(value), min(ts)::date, 1 + 1, 1 AS Up, 2 AS "Up", CASE WHEN true THEN 1 END, coalesce(1, 2), (SELECT max(site) FROM assets), EXISTS (SELECT 1) FROM readings
SELECT count FROM (SELECT count(*) FROM public.readings) AS t
SELECT public.assets.asset_id, "Rated Power" FROM public.assets ORDER BY 1
SELECT n, n * 2 AS twice FROM unnest(ARRAY[1, 2]) AS n
-- Arithmetic
SELECT 7 / 2, -7 / 2, 7 % 4 / 2, -7 % 3, 7 / 2.0::float8, 1::float / 3, NULL::int / 0, 2 ^ 3::float8, interval '1 day' / 2
SELECT count(*) / 5, sum(CASE WHEN value > 45 THEN 1 ELSE 0 END) / count(DISTINCT tag), sum(1) FROM readings
SELECT value::int / 4 AS bucket, count(*) FROM readings GROUP BY value::int / 4 ORDER BY 1
SELECT asset_id, (SELECT count(*) / 5 FROM readings r WHERE r.asset_id = a.asset_id AND r.value / a.criticality > 2) FROM assets a ORDER BY 1
SELECT 1.23456::numeric, 0.1::numeric * 3, '1e-20'::numeric, 2.675::numeric(5, 2), round(2.675::float8::numeric, 2) AS r, CAST(1 AS DECIMAL)
SELECT value::numeric, (value / 3)::numeric AS third FROM readings WHERE tag = 'oil' ORDER BY asset_id, ts LIMIT 5
SELECT round(avg(value)::numeric, 3), round(sum(value)::numeric / count(*), 4) AS mean, round(100.0 * count(*) FILTER (WHERE value > 45) / count(*), 1)::numeric(4, 1) AS share FROM readings
SELECT sum(n), (sum(n) / 2)::float8 AS half FROM (SELECT count(*) + 1 AS n FROM readings) AS t
SELECT width_bucket(value, 0, 45, 9) AS bin, count(*) FROM readings GROUP BY 1 ORDER BY 1
SELECT percentile_cont(0.5) WITHIN GROUP (ORDER BY value), percentile_cont(0.75) WITHIN GROUP (ORDER BY value DESC) AS d, percentile_disc(0.5) WITHIN GROUP (ORDER BY value), every(value >= 0) FROM readings
SELECT div(7, 2), 2.5::float8::int, 3.5::int, greatest(1, NULL), nullif(1, 1), abs(-2), floor(2.5::float8)
SELECT tag, (count(*) / sum(count(*)) OVER ())::float8 AS share, (sum(1) / sum(sum(1)) OVER ())::float8 AS again, (max(ts) - min(ts)) / (count(*) / 48) AS gap, ~5 FROM readings GROUP BY tag ORDER BY tag
SELECT asset_id, (SELECT max(a.criticality::int / 2 + r.value::int) FROM readings r WHERE date_trunc('day', r.ts) > date_trunc('year', a.commissioned_on) AND a.commissioned_on::date < r.ts::date) FROM assets a ORDER BY 1
SELECT generate_series(1, 5, 2)::int8 AS n
SELECT value - value::int AS rest, ts - ts, ts::date - '2024-01-01'::date > 89 AS late, ts - interval '1 day' AS before, date_part('day', ts - timestamptz '2024-01-01') FROM readings WHERE value = 49
SELECT round(count(*)) / 5 AS r, trunc(7) / 2 AS t, sign(max(value)) / 2 AS s, round(stddev(value)) / 4 AS d, round(2.5)::int, corr(value, 1), regr_slope(value, 1) FROM readings
SELECT count(*) FILTER (WHERE (a.site, a.asset_type) = (b.site, b.asset_type)) AS same, count(*) FILTER (WHERE (a.site, 1) <> (b.site, 1)) AS other FROM assets a, assets b
-- Order
SELECT criticality FROM assets ORDER BY criticality DESC
SELECT asset_id, rank() OVER (ORDER BY site DESC), sum(criticality) OVER (ORDER BY criticality) FROM assets ORDER BY site
SELECT DISTINCT ON (asset_id) asset_id, ts, tag FROM readings ORDER BY asset_id, ts DESC, tag
SELECT asset_id, tag, count(*), grouping(tag)::int FROM readings GROUP BY ROLLUP (asset_id, tag) ORDER BY 1, 2 OFFSET 1 FETCH FIRST 5 ROWS ONLY
-- Text
SELECT site ~ 'vor' AS a, site !~ 'vor' AS b, site ~* 'BRI' AS c, site LIKE '%\_1' AS d, 'ab' LIKE 'a\_' AS e, site ILIKE 'o%' AS f, site SIMILAR TO '%(a|2)' AS g, site NOT SIMILAR TO '%1' AS h FROM assets ORDER BY asset_id
SELECT criticality::text, 'x' || criticality AS b, concat(criticality, NULL, 'y'), true::text AS d, commissioned_on::text FROM assets ORDER BY asset_id
SELECT initcap('oil TEMP_high'), btrim('xax', 'x'), substring('a12b' FROM '[0-9]+'), substring('abcd' FROM 2 FOR 2) AS s, overlay('abcd' PLACING 'x' FROM 2), split_part('a-b', '-', 2), E'a\nb', $q$it's; $1$q$
SELECT string_agg(asset_id, ', ' ORDER BY asset_id DESC) FROM assets WHERE asset_id = ANY ('{T1,"X9"}') AND (criticality <> ALL ('{7,8}'::float8[])) IS NOT FALSE
SELECT count(*) FROM readings WHERE ts = ANY ('{"2024-03-30 01:00:00+00"}') OR tag = ANY ('{}')
SELECT '{"a": {"b": 2}}'::json -> 'a' ->> 'b' AS b
SELECT substr('abcdef', 0, 3), substr('abcdef', -1, 3) AS b, substring('abcdef', -2), substr('abcdef', length(asset_id), 2) AS d, lpad('a', 3), concat_ws('-', site, criticality), format('%s: %s%%', site, criticality) FROM assets ORDER BY asset_id
SELECT 'abc'::varchar(2) || '' AS a, CAST(site AS character varying(3))::text, 123::char(2)::text AS n, criticality::varchar(9)::text FROM assets ORDER BY asset_id
-- Times
SELECT date_trunc('week', x::timestamptz) AS w, date_trunc('DAY', x::timestamptz) AS d, date_trunc('minute', x::timestamptz) AS m, date_trunc('second', x::timestamp) AS s FROM (VALUES ('1969-12-31 23:59:59.5'), ('1950-01-01 12:00:01'), ('2024-01-01'), (NULL)) AS t (x)
SELECT ts::time, max(ts)::time AS latest, ts AT TIME ZONE 'UTC+3' AS west, ts AT TIME ZONE '-02:00' AS east FROM readings WHERE value = 49 GROUP BY ts
SELECT DISTINCT date_trunc('day', ts), date_trunc('week', ts) AS w, date_trunc('month', ts::date) AS m, date_trunc('day', ts, 'Asia/Tokyo') AS z, ts::date FROM readings ORDER BY 1, 4
SELECT date_trunc('hour', timestamp '2024-01-01 10:30'), date_bin('15 minutes', timestamp '2024-01-01 10:20', '2030-01-01'), '2024-01-31'::date + interval '1 month' AS m, '2024-01-31'::date + 1 AS d
SELECT date_bin(interval '5 hours', ts, timestamptz '2024-01-01 00:00:00Z') AS bin, avg(value) FROM readings GROUP BY 1 ORDER BY 1
SELECT DISTINCT date_part('hour', ts) / 5 AS h, date_part('dow', ts), extract(epoch FROM ts)::float8, extract(isodow FROM ts)::int AS i, date_part('week', ts) AS w FROM readings ORDER BY 3
SELECT date_part('second', timestamp '2024-01-01 10:20:30.5'), date_part('epoch', interval '90 minutes') AS e, date_part('year', date '2024-01-01') AS y, make_interval(days => 2, hours => 3)
SELECT count(*) FROM readings WHERE ts BETWEEN '2024-03-30T03:00Z' AND '2024-03-31 10:00+02' OR ts = '2024-03-31 20:00' OR ts = timestamptz '2024-03-31 23:00:00 +01:00'
SELECT to_char(ts, 'YYYY-MM-DD HH24:MI:SS.MS'), to_char(ts, 'FMMonth FMDD, "Q"Q IW Dy DAY HH12 am D WW') AS b FROM readings WHERE tag = 'oil' AND value IN (40, 49) ORDER BY 1
SELECT to_timestamp('2024-03-31 12:00:00.000000', 'YYYY-MM-DD HH24:MI:SS.US'), to_date('05 Mar 2024', 'DD Mon YYYY'), to_timestamp(1700000000) AS e
SELECT max(ts) - min(ts), max(ts) AT TIME ZONE 'America/Sao_Paulo', max(ts) - 2 * interval '1 day' AS earlier, age(max(ts), timestamptz '2020-01-15') FROM readings
SELECT day, count(r.ts) FROM generate_series(timestamptz '2024-03-29', '2024-04-01', interval '1 day') AS day LEFT JOIN readings r ON date_trunc('day', r.ts) = day GROUP BY day ORDER BY day
-- In the style of Superset, Grafana, Tableau and Power BI
SELECT DATE_TRUNC('day', ts) AS ts, tag AS tag, AVG(value) AS "AVG(value)" FROM public.readings WHERE ts >= TO_TIMESTAMP('2024-03-30 06:00:00.000000', 'YYYY-MM-DD HH24:MI:SS.US') GROUP BY DATE_TRUNC('day', ts), tag ORDER BY "AVG(value)" DESC LIMIT 10
SELECT DATE_TRUNC('hour', ts) + INTERVAL '30 minutes' * FLOOR(EXTRACT(MINUTE FROM ts) / 30) AS ts, count(*) FROM readings GROUP BY 1 ORDER BY 1 LIMIT 3
SELECT (floor(extract(epoch from ts)/21600)*21600)::float8 AS "time", max(value) FROM readings WHERE ts BETWEEN '2024-03-30T03:00:00Z' AND '2024-03-31T00:00:00.5Z' GROUP BY 1 ORDER BY 1
SELECT CAST(TRUNC(EXTRACT(YEAR FROM "readings"."ts")) AS INTEGER) AS "yr:ts:ok", CAST("readings"."tag" AS TEXT) AS "tag", SUM(1) AS "cnt" FROM "public"."readings" "readings" GROUP BY 1, 2 HAVING (COUNT(1) > 0) ORDER BY 2
select "_"."tag", "_"."a0" from (select "rows"."tag" as "tag", sum(cast("rows"."value" as decimal))::float8 as "a0" from "public"."readings" "rows" group by "tag") "_" where not "_"."a0" is null order by 1 limit 1000001
-- Joins and nesting
SELECT a.asset_id, count(b.site) FROM assets a LEFT JOIN (assets b JOIN assets c ON b.asset_type = c.asset_type AND c.criticality = 3) ON a.asset_id = b.asset_id GROUP BY 1 ORDER BY 1
SELECT a.asset_id, l.value FROM assets a LEFT JOIN LATERAL (SELECT value FROM readings r WHERE r.asset_id = a.asset_id ORDER BY value DESC LIMIT 1) l ON true ORDER BY 1
WITH RECURSIVE r (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r WHERE n < 3) SELECT n FROM r EXCEPT (SELECT 2 INTERSECT SELECT 2) ORDER BY 1
SELECT ts, avg(value) OVER w, lag(value, 2) OVER (ORDER BY ts) FROM readings WHERE asset_id = 'T1' AND tag = 'oil' WINDOW w AS (ORDER BY ts RANGE BETWEEN interval '3 hours' PRECEDING AND CURRENT ROW) ORDER BY ts
