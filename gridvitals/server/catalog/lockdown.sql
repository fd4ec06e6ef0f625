-- What the role that asks the clients' questions may do: read the catalog, and no more.
CREATE SCHEMA live;
REVOKE ALL ON DATABASE gridvitals, postgres, template1 FROM PUBLIC;
REVOKE ALL ON SCHEMA public FROM PUBLIC;
REVOKE ALL ON LANGUAGE plpgsql, sql FROM PUBLIC;
GRANT CONNECT ON DATABASE gridvitals TO gridvitals;
GRANT USAGE ON SCHEMA public, live TO gridvitals;
-- REFERENCES is what makes information_schema show a table's keys.
ALTER DEFAULT PRIVILEGES GRANT SELECT, REFERENCES ON TABLES TO gridvitals;

-- A read-only transaction still lets a function create a large object, change a setting or end
-- another session. Such functions are volatile, so all of those go but the few that tools need.
-- The `_to_xml` family would read the empty tables as if they were the warehouse's.
DO $$
DECLARE
    signature regprocedure;
BEGIN
    FOR signature IN
        SELECT oid FROM pg_proc
        WHERE (provolatile = 'v' OR proname LIKE '%\_to\_xml%')
          AND proname !~ '^pg_(\w+_size|sleep\w*|is_in_recovery|partition_\w+|lock_status)$'
          AND proname !~ '^pg_(advisory_unlock_all|prepared_xact|stat_get_\w+|jit_available)$'
          AND proname NOT IN ('random', 'clock_timestamp', 'timeofday', 'gen_random_uuid')
    LOOP
        EXECUTE format('REVOKE ALL ON FUNCTION %s FROM PUBLIC', signature);
    END LOOP;
END
$$;
