DO $bloomswap$
DECLARE
    part record;
    owner regrole := (SELECT relowner FROM pg_catalog.pg_class WHERE oid = '"public"."users"'::regclass);
    old_lock_timeout text := pg_catalog.current_setting('lock_timeout');
BEGIN
    SET LOCAL lock_timeout = '2s';
    
    IF pg_catalog.to_regclass('"public".bloomswap_redisson_log') IS NULL THEN
        CREATE UNLOGGED TABLE "public".bloomswap_redisson_log (
            xid xid8 NOT NULL DEFAULT pg_catalog.pg_current_xact_id(),
            change text NOT NULL,
            member bytea NOT NULL
        ) WITH (vacuum_truncate = false);
        CREATE INDEX bloomswap_redisson_xid ON "public".bloomswap_redisson_log (xid);
        COMMENT ON TABLE "public".bloomswap_redisson_log IS 'bloomswap capture, version 1';
    END IF;

    CREATE OR REPLACE FUNCTION "public".bloomswap_redisson() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path = pg_catalog, "public", public, pg_temp
    SET DateStyle = 'ISO, MDY'
    SET IntervalStyle = postgres
    SET TimeZone = 'UTC'
    SET extra_float_digits = 1
    SET bytea_output = hex
    SET lc_monetary = 'C'
    SET standard_conforming_strings = on
    SET lock_timeout = 0
    AS $bloomswap_body$/* bloomswap capture, version 1 */
#variable_conflict use_column
DECLARE
    bloomswap_added bytea[] := '{}';
    bloomswap_removed bytea[] := '{}';
    bloomswap_failure text;
BEGIN
    BEGIN
        IF TG_OP <> 'DELETE' THEN
            bloomswap_added := ARRAY(SELECT pg_catalog.convert_to(bloomswap_member::pg_catalog.text, 'UTF8')
                FROM (SELECT (lower(name)) FROM (SELECT NEW.*) AS "users" WHERE (active))
                    AS members (bloomswap_member)
                WHERE '"public"."users"'::pg_catalog.regclass IS NOT NULL);
        END IF;
        IF TG_OP <> 'INSERT' THEN
            bloomswap_removed := ARRAY(SELECT pg_catalog.convert_to(bloomswap_member::pg_catalog.text, 'UTF8')
                FROM (SELECT (lower(name)) FROM (SELECT OLD.*) AS "users" WHERE (active))
                    AS members (bloomswap_member)
                WHERE '"public"."users"'::pg_catalog.regclass IS NOT NULL);
        END IF;
    EXCEPTION WHEN OTHERS OR assert_failure THEN
        bloomswap_failure := SQLSTATE;
    END;
    IF bloomswap_failure IS NULL AND bloomswap_added OPERATOR(pg_catalog.=) bloomswap_removed
       OR pg_catalog.to_regclass('"public".bloomswap_redisson_log') IS NULL THEN
        RETURN NULL;
    END IF;

    PERFORM pg_catalog.pg_advisory_xact_lock_shared(7599260197485152171);
    IF bloomswap_failure IS NOT NULL THEN
        INSERT INTO "public".bloomswap_redisson_log (change, member)
        VALUES ('!', pg_catalog.convert_to(bloomswap_failure, 'UTF8'));
        RETURN NULL;
    END IF;
    INSERT INTO "public".bloomswap_redisson_log (change, member)
    SELECT '+', member FROM pg_catalog.unnest(bloomswap_added) AS member WHERE member IS NOT NULL
    UNION ALL
    SELECT '-', member FROM pg_catalog.unnest(bloomswap_removed) AS member
    WHERE member IS NOT NULL AND false;
    RETURN NULL;
END$bloomswap_body$;

    /* The function runs with the rights of the table's owner, whoever installs it. */
    IF (SELECT relowner FROM pg_catalog.pg_class WHERE oid = '"public".bloomswap_redisson_log'::regclass) <> owner THEN
        EXECUTE pg_catalog.format('ALTER TABLE %s OWNER TO %s', '"public".bloomswap_redisson_log', owner);
    END IF;
    EXECUTE pg_catalog.format('ALTER FUNCTION %s() OWNER TO %s', '"public".bloomswap_redisson', owner);
    REVOKE ALL ON FUNCTION "public".bloomswap_redisson() FROM PUBLIC;
    /* For the role that runs rebuilds. */
    GRANT SELECT, DELETE ON "public".bloomswap_redisson_log TO "old_worker";

    /* Partitions take their parent's trigger; inheritance children need their own. */
    FOR part IN
        WITH RECURSIVE tree (oid) AS (
    SELECT pg_catalog.to_regclass('"public"."users"')::oid
    UNION
    SELECT inhrelid FROM pg_catalog.pg_inherits JOIN tree ON inhparent = tree.oid
)
, parts AS (
    SELECT c.oid::regclass AS name,
           c.relkind,
           c.oid IN (TABLE tree) AS wanted,
           c.relispartition AND c.oid <> pg_catalog.to_regclass('"public"."users"')
               AND (c.oid IN (TABLE tree) OR t.tgparentid <> 0) AS inherits_trigger,
           t.oid IS NOT NULL AS present,
           coalesce(t.tgtype = 21 + 8 * false::int AND t.tgattr::text = ''
                    AND pg_catalog.pg_get_triggerdef(t.oid) LIKE
                        '% WHEN ((NOT %pg_try_advisory_xact_lock_shared(''7599260197485152170''::bigint))) %',
                    false) AS defined,
           t.tgenabled IS NOT DISTINCT FROM 'A' AS enabled
    FROM pg_catalog.pg_class AS c
    LEFT JOIN pg_catalog.pg_trigger AS t
        ON t.tgrelid = c.oid AND t.tgname = 'bloomswap_redisson'
        AND t.tgfoid = pg_catalog.to_regprocedure('"public".bloomswap_redisson' || '()')
    WHERE c.oid IN (TABLE tree) OR t.oid IS NOT NULL
)
        SELECT * FROM parts WHERE NOT inherits_trigger AND NOT (wanted AND defined)
    LOOP
        IF part.wanted THEN
            EXECUTE pg_catalog.format(
                'CREATE OR REPLACE TRIGGER bloomswap_redisson AFTER INSERT OR UPDATE ON %s FOR EACH ROW '
                'WHEN (NOT pg_catalog.pg_try_advisory_xact_lock_shared(7599260197485152170)) '
                'EXECUTE FUNCTION %s()', part.name, '"public".bloomswap_redisson');
        ELSE
            EXECUTE pg_catalog.format('DROP TRIGGER bloomswap_redisson ON %s', part.name);
        END IF;
    END LOOP;
    /* ALWAYS: under session_replication_role = replica too. */
    FOR part IN
        WITH RECURSIVE tree (oid) AS (
    SELECT pg_catalog.to_regclass('"public"."users"')::oid
    UNION
    SELECT inhrelid FROM pg_catalog.pg_inherits JOIN tree ON inhparent = tree.oid
)
, parts AS (
    SELECT c.oid::regclass AS name,
           c.relkind,
           c.oid IN (TABLE tree) AS wanted,
           c.relispartition AND c.oid <> pg_catalog.to_regclass('"public"."users"')
               AND (c.oid IN (TABLE tree) OR t.tgparentid <> 0) AS inherits_trigger,
           t.oid IS NOT NULL AS present,
           coalesce(t.tgtype = 21 + 8 * false::int AND t.tgattr::text = ''
                    AND pg_catalog.pg_get_triggerdef(t.oid) LIKE
                        '% WHEN ((NOT %pg_try_advisory_xact_lock_shared(''7599260197485152170''::bigint))) %',
                    false) AS defined,
           t.tgenabled IS NOT DISTINCT FROM 'A' AS enabled
    FROM pg_catalog.pg_class AS c
    LEFT JOIN pg_catalog.pg_trigger AS t
        ON t.tgrelid = c.oid AND t.tgname = 'bloomswap_redisson'
        AND t.tgfoid = pg_catalog.to_regprocedure('"public".bloomswap_redisson' || '()')
    WHERE c.oid IN (TABLE tree) OR t.oid IS NOT NULL
)
        SELECT * FROM parts WHERE NOT enabled
    LOOP
        EXECUTE pg_catalog.format('ALTER TABLE %s ENABLE ALWAYS TRIGGER bloomswap_redisson', part.name);
    END LOOP;
    PERFORM pg_catalog.set_config('lock_timeout', old_lock_timeout, true);
END
$bloomswap$;
DO $bloomswap$
DECLARE
    part record;
    owner regrole := (SELECT relowner FROM pg_catalog.pg_class WHERE oid = '"public"."users"'::regclass);
    old_lock_timeout text := pg_catalog.current_setting('lock_timeout');
BEGIN
    SET LOCAL lock_timeout = '2s';
    /* `follow` counts a row out by the same member that counted it in, so that must not change. */
    DECLARE
        old_path text := pg_catalog.current_setting('search_path');
    BEGIN
        SET LOCAL search_path = pg_catalog, "public", public, pg_temp;
        CREATE TEMPORARY TABLE "users" (LIKE "public"."users");
        CREATE INDEX ON pg_temp."users" (("id" IS NULL)) WHERE (active);
        DROP TABLE pg_temp."users";
        PERFORM pg_catalog.set_config('search_path', old_path, true);
    EXCEPTION WHEN invalid_object_definition OR feature_not_supported THEN
        RAISE invalid_object_definition USING MESSAGE =
            'follow needs `member` and `where` to be immutable, with one member to a row';
    END;
    IF pg_catalog.to_regclass('"public".bloomswap_bitmap_log') IS NULL THEN
        CREATE UNLOGGED TABLE "public".bloomswap_bitmap_log (
            xid xid8 NOT NULL DEFAULT pg_catalog.pg_current_xact_id(),
            change text NOT NULL,
            member bytea NOT NULL
        ) WITH (vacuum_truncate = false);
        CREATE INDEX bloomswap_bitmap_xid ON "public".bloomswap_bitmap_log (xid);
        COMMENT ON TABLE "public".bloomswap_bitmap_log IS 'bloomswap capture, version 1';
    END IF;

    CREATE OR REPLACE FUNCTION "public".bloomswap_bitmap() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path = pg_catalog, "public", public, pg_temp
    SET DateStyle = 'ISO, MDY'
    SET IntervalStyle = postgres
    SET TimeZone = 'UTC'
    SET extra_float_digits = 1
    SET bytea_output = hex
    SET lc_monetary = 'C'
    SET standard_conforming_strings = on
    SET lock_timeout = 0
    AS $bloomswap_body$/* bloomswap capture, version 1 */
#variable_conflict use_column
DECLARE
    bloomswap_added bytea[] := '{}';
    bloomswap_removed bytea[] := '{}';
    bloomswap_failure text;
BEGIN
    BEGIN
        IF TG_OP <> 'DELETE' THEN
            bloomswap_added := ARRAY(SELECT pg_catalog.convert_to(bloomswap_member::bigint::text, 'UTF8')
                FROM (SELECT "id" FROM (SELECT NEW.*) AS "users" WHERE (active))
                    AS members (bloomswap_member)
                WHERE '"public"."users"'::pg_catalog.regclass IS NOT NULL);
        END IF;
        IF TG_OP <> 'INSERT' THEN
            bloomswap_removed := ARRAY(SELECT pg_catalog.convert_to(bloomswap_member::bigint::text, 'UTF8')
                FROM (SELECT "id" FROM (SELECT OLD.*) AS "users" WHERE (active))
                    AS members (bloomswap_member)
                WHERE '"public"."users"'::pg_catalog.regclass IS NOT NULL);
        END IF;
    EXCEPTION WHEN OTHERS OR assert_failure THEN
        bloomswap_failure := SQLSTATE;
    END;
    IF bloomswap_failure IS NULL AND bloomswap_added OPERATOR(pg_catalog.=) bloomswap_removed
       OR pg_catalog.to_regclass('"public".bloomswap_bitmap_log') IS NULL THEN
        RETURN NULL;
    END IF;

    PERFORM pg_catalog.pg_advisory_xact_lock_shared(7088010978799902999);
    IF bloomswap_failure IS NOT NULL THEN
        INSERT INTO "public".bloomswap_bitmap_log (change, member)
        VALUES ('!', pg_catalog.convert_to(bloomswap_failure, 'UTF8'));
        RETURN NULL;
    END IF;
    INSERT INTO "public".bloomswap_bitmap_log (change, member)
    SELECT '+', member FROM pg_catalog.unnest(bloomswap_added) AS member WHERE member IS NOT NULL
    UNION ALL
    SELECT '-', member FROM pg_catalog.unnest(bloomswap_removed) AS member
    WHERE member IS NOT NULL AND true;
    RETURN NULL;
END$bloomswap_body$;

    /* The function runs with the rights of the table's owner, whoever installs it. */
    IF (SELECT relowner FROM pg_catalog.pg_class WHERE oid = '"public".bloomswap_bitmap_log'::regclass) <> owner THEN
        EXECUTE pg_catalog.format('ALTER TABLE %s OWNER TO %s', '"public".bloomswap_bitmap_log', owner);
    END IF;
    EXECUTE pg_catalog.format('ALTER FUNCTION %s() OWNER TO %s', '"public".bloomswap_bitmap', owner);
    REVOKE ALL ON FUNCTION "public".bloomswap_bitmap() FROM PUBLIC;
    /* For the role that runs rebuilds. */
    GRANT SELECT, DELETE ON "public".bloomswap_bitmap_log TO "old_worker";

    /* Partitions take their parent's trigger; inheritance children need their own. */
    FOR part IN
        WITH RECURSIVE tree (oid) AS (
    SELECT pg_catalog.to_regclass('"public"."users"')::oid
    UNION
    SELECT inhrelid FROM pg_catalog.pg_inherits JOIN tree ON inhparent = tree.oid
)
, parts AS (
    SELECT c.oid::regclass AS name,
           c.relkind,
           c.oid IN (TABLE tree) AS wanted,
           c.relispartition AND c.oid <> pg_catalog.to_regclass('"public"."users"')
               AND (c.oid IN (TABLE tree) OR t.tgparentid <> 0) AS inherits_trigger,
           t.oid IS NOT NULL AS present,
           coalesce(t.tgtype = 21 + 8 * true::int AND t.tgattr::text = ''
                    AND pg_catalog.pg_get_triggerdef(t.oid) LIKE
                        '% WHEN ((NOT %pg_try_advisory_xact_lock_shared(''7088010978799902998''::bigint))) %',
                    false) AS defined,
           t.tgenabled IS NOT DISTINCT FROM 'A' AS enabled
    FROM pg_catalog.pg_class AS c
    LEFT JOIN pg_catalog.pg_trigger AS t
        ON t.tgrelid = c.oid AND t.tgname = 'bloomswap_bitmap'
        AND t.tgfoid = pg_catalog.to_regprocedure('"public".bloomswap_bitmap' || '()')
    WHERE c.oid IN (TABLE tree) OR t.oid IS NOT NULL
)
        SELECT * FROM parts WHERE NOT inherits_trigger AND NOT (wanted AND defined)
    LOOP
        IF part.wanted THEN
            EXECUTE pg_catalog.format(
                'CREATE OR REPLACE TRIGGER bloomswap_bitmap AFTER INSERT OR UPDATE OR DELETE ON %s FOR EACH ROW '
                'WHEN (NOT pg_catalog.pg_try_advisory_xact_lock_shared(7088010978799902998)) '
                'EXECUTE FUNCTION %s()', part.name, '"public".bloomswap_bitmap');
        ELSE
            EXECUTE pg_catalog.format('DROP TRIGGER bloomswap_bitmap ON %s', part.name);
        END IF;
    END LOOP;
    /* ALWAYS: under session_replication_role = replica too. */
    FOR part IN
        WITH RECURSIVE tree (oid) AS (
    SELECT pg_catalog.to_regclass('"public"."users"')::oid
    UNION
    SELECT inhrelid FROM pg_catalog.pg_inherits JOIN tree ON inhparent = tree.oid
)
, parts AS (
    SELECT c.oid::regclass AS name,
           c.relkind,
           c.oid IN (TABLE tree) AS wanted,
           c.relispartition AND c.oid <> pg_catalog.to_regclass('"public"."users"')
               AND (c.oid IN (TABLE tree) OR t.tgparentid <> 0) AS inherits_trigger,
           t.oid IS NOT NULL AS present,
           coalesce(t.tgtype = 21 + 8 * true::int AND t.tgattr::text = ''
                    AND pg_catalog.pg_get_triggerdef(t.oid) LIKE
                        '% WHEN ((NOT %pg_try_advisory_xact_lock_shared(''7088010978799902998''::bigint))) %',
                    false) AS defined,
           t.tgenabled IS NOT DISTINCT FROM 'A' AS enabled
    FROM pg_catalog.pg_class AS c
    LEFT JOIN pg_catalog.pg_trigger AS t
        ON t.tgrelid = c.oid AND t.tgname = 'bloomswap_bitmap'
        AND t.tgfoid = pg_catalog.to_regprocedure('"public".bloomswap_bitmap' || '()')
    WHERE c.oid IN (TABLE tree) OR t.oid IS NOT NULL
)
        SELECT * FROM parts WHERE NOT enabled
    LOOP
        EXECUTE pg_catalog.format('ALTER TABLE %s ENABLE ALWAYS TRIGGER bloomswap_bitmap', part.name);
    END LOOP;
    PERFORM pg_catalog.set_config('lock_timeout', old_lock_timeout, true);
END
$bloomswap$;
