-- One statement, so that it is atomic under any migration tool. It locks the table against
-- writers only if a trigger must change. Some tools take a question mark, or a colon before a word,
-- for a parameter, so none of these files may have either.
DO $bloomswap$
DECLARE
    owner pg_catalog.regrole;
    holes pg_catalog.jsonb;
    pinned pg_catalog.jsonb;
    path pg_catalog.text := 'pg_catalog, pg_temp';
    mode pg_catalog.text := 'SHARE ROW EXCLUSIVE';
    template pg_catalog.text := $bloomswap_body${body}$bloomswap_body$;
    grants pg_catalog.text;
    part record;
-- include: try_declare.sql
    owner := (SELECT relowner FROM pg_class WHERE oid = {'from'}::regclass);
    /* Each takes an advisory lock in every transaction that writes, out of the 64 that a
       transaction has on average. */
    IF EXISTS (
        {tree}
        SELECT FROM tree JOIN pg_trigger ON tgrelid = tree.oid
        WHERE starts_with(tgname, 'bloomswap_') AND tgname <> '{prefix}'
        GROUP BY tgrelid HAVING count(*) >= {most}
    ) THEN
        RAISE SQLSTATE '42BS0' USING
            MESSAGE = format('%s has the triggers of {most} other filters, which is the most', {'from'}),
            HINT = 'use capture: reread, or uninstall another filter''s trigger';
    END IF;
    IF (SELECT substring(prosrc FROM 'bloomswap capture, version ([0-9]{1,9})')::int > {version}
        FROM pg_proc WHERE oid = to_regprocedure({'function'} || '()')) THEN
        RAISE SQLSTATE '42BS0' USING
            MESSAGE = 'the trigger was installed by a later version of bloomswap',
            HINT = 'upgrade this one; or, to go back, first run bloomswap uninstall with that one';
    END IF;

    /* Migration tools would take anything else in the table's schema for drift. */
    IF to_regnamespace('{home}') IS NULL THEN
        IF pg_has_role(owner, 'USAGE') AND NOT has_database_privilege(current_database(), 'CREATE') THEN
            RAISE SQLSTATE '42BS0' USING
                MESSAGE = format('role %I may not create the schema {home}', current_user),
                HINT = format('ask a DBA to run this, and try again: '
                              'CREATE SCHEMA {home} AUTHORIZATION %s', owner);
        END IF;
        CREATE SCHEMA {home};
    END IF;
    IF owner <> (SELECT nspowner FROM pg_namespace WHERE nspname = '{home}') THEN
        EXECUTE format('ALTER SCHEMA {home} OWNER TO %s', owner);
    END IF;
    GRANT USAGE ON SCHEMA {home} TO PUBLIC;
    /* Up to version 2, all lay beside the table. The trigger follows its function. */
    IF to_regprocedure({'earlier'} || '()') IS NOT NULL THEN
        DROP FUNCTION IF EXISTS {function}() CASCADE;
        ALTER FUNCTION {earlier}() SET SCHEMA {home};
    END IF;
-- include: trigger_bind.sql

    /* The function runs with the rights of the table's owner, whoever installs it, and with the
       settings of the role that runs rebuilds, whoever writes. One of them is costly to set. */
    EXECUTE format(
        'CREATE OR REPLACE FUNCTION %s() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER '
-- A plan for one row's values would compute the member even where `where` rules the row out.
        'SET plan_cache_mode = force_generic_plan '
        'SET lock_timeout = 0 SET search_path = %s %s AS %L',
        {'function'}, path,
        (SELECT string_agg(format('SET %s = %L', key, value), ' ') FROM jsonb_each_text(pinned)
         WHERE key <> 'timezone_abbreviations' OR NOT (holes->'portable')::boolean),
-- include: trigger_fill.sql
    );
    EXECUTE format('ALTER FUNCTION %s() OWNER TO %s', {'function'}, owner);
    REVOKE ALL ON FUNCTION {function}() FROM PUBLIC;

    /* The log is for workers, and for roles that can read every row of the table anyway. */
    grants := (SELECT string_agg(concat(
                   format('GRANT %s ON {log} TO %s;', allowed, role),
                   CASE WHEN allowed <> 'SELECT'
                        THEN format('GRANT UPDATE ON SEQUENCE {switch} TO %s;', role) END), ' ')
               FROM (
-- include: log_grants.sql
    ) AS roles WHERE allowed IS NOT NULL);

    LOOP
        BEGIN
            SET LOCAL lock_timeout = {wait_ms};
            IF EXISTS (SELECT FROM pg_class AS l WHERE l.oid = to_regclass({'log'}) AND NOT
-- include: log_is_intact.sql
            ) THEN
                DROP TABLE {log};
            END IF;
            IF to_regclass({'log'}) IS NULL THEN
                CREATE UNLOGGED TABLE {log} (
                    xid xid8 NOT NULL DEFAULT pg_current_xact_id(),
                    change text NOT NULL,
                    member bytea NOT NULL
                ) WITH (vacuum_truncate = false);
                CREATE INDEX {prefix}_xid ON {log} (xid);
                /* ANALYZE would keep members, and a publication would forbid the DELETE. */
                ALTER TABLE {log} ALTER member SET STATISTICS 0, REPLICA IDENTITY FULL;
            END IF;
            IF to_regclass({'earlier'} || '_log') IS NOT NULL THEN
                DROP TABLE {earlier}_log;
                DROP SEQUENCE IF EXISTS {earlier}_gaps;
            END IF;
            COMMENT ON TABLE {log} IS 'bloomswap capture, version {version}';
            /* It counts the changes that could not be logged. */
            IF to_regclass({'gaps'}) IS NULL THEN
                CREATE SEQUENCE {gaps};
            END IF;
            /* A worker sets it to start the logging. */
            IF to_regclass({'switch'}) IS NULL THEN
                CREATE SEQUENCE {switch} MINVALUE 0;
            END IF;
            FOR part IN SELECT oid::regclass AS name FROM pg_class
                        WHERE oid IN ({'log'}::regclass, {'gaps'}::regclass, {'switch'}::regclass)
                          AND relowner <> owner
            LOOP
                EXECUTE format('ALTER TABLE %s OWNER TO %s', part.name, owner);
            END LOOP;
            /* Row security with no policy also shuts out the roles that may read all tables. */
            FOR part IN SELECT t.relrowsecurity AS secured FROM pg_class AS t, pg_class AS l
                        WHERE t.oid = {'from'}::regclass AND l.oid = {'log'}::regclass
                          AND (l.relforcerowsecurity OR l.relrowsecurity <> t.relrowsecurity)
            LOOP
                EXECUTE format('ALTER TABLE %s NO FORCE ROW LEVEL SECURITY, %s ROW LEVEL SECURITY',
                               {'log'}, CASE WHEN part.secured THEN 'ENABLE' ELSE 'DISABLE' END);
            END LOOP;
            FOR part IN SELECT DISTINCT oid::regclass AS name, grantee
                        FROM pg_class, aclexplode(relacl)
                        WHERE oid IN ({'log'}::regclass, {'gaps'}::regclass, {'switch'}::regclass)
                          AND grantee <> owner
            LOOP
                EXECUTE format('REVOKE ALL ON %s FROM %s CASCADE', part.name,
                               coalesce(nullif(part.grantee, 0)::regrole::text, 'PUBLIC'));
            END LOOP;
            EXECUTE concat(grants, format('GRANT ALL ON {log}, {gaps}, {switch} TO %s', owner));
            /* They hold only numbers, and pg_dump must be able to read them. */
            GRANT SELECT ON SEQUENCE {gaps}, {switch} TO PUBLIC;
            /* For the role that runs rebuilds, which a database for tests may not have. */
            IF EXISTS (SELECT FROM pg_roles WHERE rolname = {'role'}) THEN
                GRANT SELECT, DELETE ON {log} TO {"role"};
                GRANT UPDATE ON SEQUENCE {switch} TO {"role"};
            ELSE
                RAISE WARNING USING MESSAGE =
                    'there is no role ' || {'role'} || ', so it gets no grant on ' || {'log'};
            END IF;

            tables := ARRAY(
                {parts}
                SELECT name FROM parts
                WHERE EXISTS (SELECT FROM parts WHERE NOT (wanted AND defined AND enabled))
                ORDER BY inherits_trigger, name);
-- include: lock_tables.sql
            /* Partitions take their parent's trigger; inheritance children need their own. */
            FOR part IN
                {parts}
                SELECT * FROM parts WHERE NOT inherits_trigger AND NOT (wanted AND defined)
            LOOP
                IF part.wanted THEN
                    EXECUTE format(
                        'CREATE OR REPLACE TRIGGER {prefix} AFTER {events} ON %s FOR EACH ROW '
                        'WHEN (NOT pg_catalog.pg_try_advisory_xact_lock_shared({capture_key})) '
                        'EXECUTE FUNCTION %s()', part.name, {'function'});
                ELSE
                    EXECUTE format('DROP TRIGGER {prefix} ON %s', part.name);
                END IF;
            END LOOP;
            /* ALWAYS: under session_replication_role = replica too. */
            FOR part IN
                {parts}
                SELECT * FROM parts WHERE NOT enabled
            LOOP
                EXECUTE format('ALTER TABLE %s ENABLE ALWAYS TRIGGER {prefix}', part.name);
            END LOOP;
-- include: try_again.sql
$bloomswap$;
