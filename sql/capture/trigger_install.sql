-- One statement, so that it is atomic under any migration tool. It locks the table against
-- writers only if a trigger must change.
DO $bloomswap$
DECLARE
    part record;
    owner regrole := (SELECT relowner FROM pg_catalog.pg_class WHERE oid = {'from'}::regclass);
    old_lock_timeout text := pg_catalog.current_setting('lock_timeout');
BEGIN
    SET LOCAL lock_timeout = '2s';
    {immutable}
    IF pg_catalog.to_regclass({'log'}) IS NULL THEN
        CREATE UNLOGGED TABLE {log} (
            xid xid8 NOT NULL DEFAULT pg_catalog.pg_current_xact_id(),
            change text NOT NULL,
            member bytea NOT NULL
        ) WITH (vacuum_truncate = false);
        CREATE INDEX {prefix}_xid ON {log} (xid);
        COMMENT ON TABLE {log} IS 'bloomswap capture, version {version}';
    END IF;

    -- The settings are those of source/begin.sql, so that a row gives the same bytes in both.
    CREATE OR REPLACE FUNCTION {function}() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path = pg_catalog, {"schema"}, public, pg_temp
    SET DateStyle = 'ISO, MDY'
    SET IntervalStyle = postgres
    SET TimeZone = 'UTC'
    SET extra_float_digits = 1
    SET bytea_output = hex
    SET lc_monetary = 'C'
    SET standard_conforming_strings = on
    SET lock_timeout = 0
    AS $bloomswap_body${body}$bloomswap_body$;

    /* The function runs with the rights of the table's owner, whoever installs it. */
    IF (SELECT relowner FROM pg_catalog.pg_class WHERE oid = {'log'}::regclass) <> owner THEN
        EXECUTE pg_catalog.format('ALTER TABLE %s OWNER TO %s', {'log'}, owner);
    END IF;
    EXECUTE pg_catalog.format('ALTER FUNCTION %s() OWNER TO %s', {'function'}, owner);
    REVOKE ALL ON FUNCTION {function}() FROM PUBLIC;
    /* For the role that runs rebuilds. */
    GRANT SELECT, DELETE ON {log} TO {"role"};

    /* Partitions take their parent's trigger; inheritance children need their own. */
    FOR part IN
        {parts}
        SELECT * FROM parts WHERE NOT inherits_trigger AND NOT (wanted AND defined)
    LOOP
        IF part.wanted THEN
            EXECUTE pg_catalog.format(
                'CREATE OR REPLACE TRIGGER {prefix} AFTER {events} ON %s FOR EACH ROW '
                'WHEN (NOT pg_catalog.pg_try_advisory_xact_lock_shared({capture_key})) '
                'EXECUTE FUNCTION %s()', part.name, {'function'});
        ELSE
            EXECUTE pg_catalog.format('DROP TRIGGER {prefix} ON %s', part.name);
        END IF;
    END LOOP;
    /* ALWAYS: under session_replication_role = replica too. */
    FOR part IN
        {parts}
        SELECT * FROM parts WHERE NOT enabled
    LOOP
        EXECUTE pg_catalog.format('ALTER TABLE %s ENABLE ALWAYS TRIGGER {prefix}', part.name);
    END LOOP;
    PERFORM pg_catalog.set_config('lock_timeout', old_lock_timeout, true);
END
$bloomswap$;
