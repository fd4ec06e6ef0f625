-- PostgreSQL's functions and operators, where DuckDB lacks them or answers differently.
-- A client's call of one of these names comes here. The warehouse's own views do not.
--
-- A parameter `kind` is never evaluated: its type chooses the overload. Where DuckDB cannot tell
-- that type yet, as for a column of an outer query, it takes the typed overload. So each macro
-- has just one, and that one must never give a wrong answer.
ATTACH ':memory:' AS pg;

-- Arithmetic. Integers divide to an integer, and dividing by zero is an error.
CREATE MACRO pg.pg_divisor(a, b) AS
    CASE WHEN b = 0 AND a IS NOT NULL THEN error('division by zero') ELSE b END;
CREATE MACRO pg.pg_quotient(kind DOUBLE, a, b) AS a // b, (kind, a, b) AS a / b;
CREATE MACRO pg.div(a, b) AS trunc(a / pg.pg_divisor(a, b))::DECIMAL(38, 0);
-- A sum of bigints is numeric, so that it does not divide as an integer.
CREATE MACRO pg.pg_wide(kind HUGEINT, x) AS x::DECIMAL(38, 0), (kind, x) AS x;
CREATE MACRO pg.pg_summand(kind INTEGER, x) AS x, (kind, x) AS pg.pg_wide(kind, x);
-- Nor does a rounded integer.
CREATE MACRO pg.pg_real(kind HUGEINT, x) AS x::DOUBLE, (kind, x) AS x;
CREATE MACRO pg.width_bucket(x, low, high, n) AS
    CASE WHEN x + low + high + n IS NOT NULL
    THEN least(greatest(floor(n * (x - low)::DOUBLE / (high - low)) + 1, 0), n + 1) END::INTEGER;

-- Casts. A float becomes numeric through 15 digits, and text without a trailing ".0".
CREATE MACRO pg.pg_digits(x) AS
    CASE WHEN typeof(x) = 'DOUBLE' THEN printf('%.15g', x::VARCHAR::DOUBLE) ELSE x::VARCHAR END;
CREATE MACRO pg.pg_text(x) AS
    CASE WHEN typeof(x) IN ('DOUBLE', 'FLOAT') THEN regexp_replace(x::VARCHAR, '\.0$', '')
    WHEN typeof(x) = 'DECIMAL(38,16)' THEN rtrim(rtrim(x::VARCHAR, '0'), '.')
    ELSE x::VARCHAR END;

-- Times. In UTC the calendar needs no time zone rules, which is several times faster.
-- A TIMESTAMP would pass for a TIMESTAMPTZ, so each outer macro sets those aside first.
CREATE MACRO pg.pg_naive(kind TIMESTAMPTZ, t) AS make_timestamp(epoch_us(t)), (kind, t) AS t;
CREATE MACRO pg.pg_utc(kind TIMESTAMP, t) AS t, (kind, t) AS pg.pg_naive(kind, t);
CREATE MACRO pg.pg_naive_trunc
    (kind TIMESTAMPTZ, unit, t) AS
        make_timestamptz(epoch_us(date_trunc(unit, make_timestamp(epoch_us(t))))),
    (kind, unit, t) AS date_trunc(unit, t);
CREATE MACRO pg.pg_utc_trunc
    (kind TIMESTAMP, unit, t) AS date_trunc(unit, t),
    (kind, unit, t) AS pg.pg_naive_trunc(kind, unit, t);
-- A unit of fixed length needs no calendar at all. The constant leads back to a Monday in 5750 BC.
CREATE MACRO pg.pg_naive_floor
    (kind TIMESTAMPTZ, unit, micros, t) AS
        make_timestamptz(epoch_us(t) - (epoch_us(t) + 243575596800000000) % micros),
    (kind, unit, micros, t) AS date_trunc(unit, t);
CREATE MACRO pg.pg_utc_floor
    (kind TIMESTAMP, unit, micros, t) AS date_trunc(unit, t),
    (kind, unit, micros, t) AS pg.pg_naive_floor(kind, unit, micros, t);
CREATE MACRO pg.pg_clock(kind TIMESTAMPTZ, t) AS t::TIMESTAMP, (kind, t) AS t;
-- The time that passed. DuckDB would count a day of 23 hours as a whole one.
CREATE MACRO pg.pg_elapsed
    (kind TIMESTAMPTZ, a, b) AS
        make_timestamp(epoch_us(a::TIMESTAMPTZ)) - make_timestamp(epoch_us(b)),
    (kind, a, b) AS a - b;
CREATE MACRO pg.pg_minus(kind TIMESTAMP, a, b) AS a - b, (kind, a, b) AS pg.pg_elapsed(kind, a, b);
CREATE MACRO pg.pg_past(stride, micros) AS to_microseconds((micros % stride + stride) % stride);
CREATE MACRO pg.date_bin(stride, t, origin) AS
    t - pg.pg_past(epoch_us(stride::INTERVAL), epoch_us(t) - epoch_us(cast_to_type(origin, t)));
CREATE MACRO pg.make_interval(
    years := 0, months := 0, weeks := 0, days := 0, hours := 0, mins := 0, secs := 0
) AS to_months(12 * years + months) + to_days(7 * weeks + days)
    + to_seconds(3600 * hours + 60 * mins + secs);
CREATE MACRO pg.clock_timestamp() AS now();
CREATE MACRO pg.statement_timestamp() AS now();

-- Text and arrays.
-- A start before the first character does not count from the end.
CREATE MACRO pg.pg_substr
    (s, start) AS substr(s, CASE WHEN start::BIGINT < 1 THEN 1 ELSE start::BIGINT END),
    (s, start, n) AS CASE WHEN start::BIGINT < 1
        THEN left(s, greatest(n::BIGINT + start::BIGINT - 1, 0 * n::BIGINT))
        ELSE substr(s, start::BIGINT, n::BIGINT) END;
CREATE MACRO pg.btrim(s) AS trim(s), (s, characters) AS trim(s, characters);
CREATE MACRO pg.initcap(s) AS array_to_string(list_transform(
    regexp_extract_all(s, '[\pL\pN]+|[^\pL\pN]+'), lambda word: upper(word[1]) || lower(word[2:])
), '');
CREATE MACRO pg."overlay"
    (s, new, start) AS left(s, start - 1) || new || substr(s, start + length(new)),
    (s, new, start, n) AS left(s, start - 1) || new || substr(s, start + n);
CREATE MACRO pg.quote_literal(x) AS '''' || replace(pg.pg_text(x), '''', '''''') || '''';
CREATE MACRO pg.cardinality(a) AS len(a);
CREATE MACRO pg.pg_get_userbyid(id) AS 'gridvitals';
