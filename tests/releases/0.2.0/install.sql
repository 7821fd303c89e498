DO $bloomswap$
DECLARE
    owner pg_catalog.regrole;
    holes pg_catalog.jsonb;
    pinned pg_catalog.jsonb;
    path pg_catalog.text := 'pg_catalog, pg_temp';
    mode pg_catalog.text := 'SHARE ROW EXCLUSIVE';
    grants pg_catalog.text;
    part record;
    tables pg_catalog.regclass[];
    locked pg_catalog.regclass;
    try_ends timestamptz;
    tries_end timestamptz :=
        pg_catalog.clock_timestamp() OPERATOR(pg_catalog.+) interval '10000 ms';
    old_lock_timeout pg_catalog.text := pg_catalog.current_setting('lock_timeout');
    old_path pg_catalog.text := pg_catalog.current_setting('search_path');
BEGIN
    SET LOCAL search_path = pg_catalog, pg_temp;
    SET LOCAL lock_timeout = '2s';
    owner := (SELECT relowner FROM pg_class WHERE oid = '"public"."users"'::regclass);
    /* Each takes an advisory lock in every transaction that writes, out of the 64 that a
       transaction has on average. */
    IF EXISTS (
        WITH RECURSIVE tree (oid) AS (
    SELECT pg_catalog.to_regclass('"public"."users"')::oid
    UNION
    SELECT inhrelid FROM pg_catalog.pg_inherits JOIN tree ON inhparent = tree.oid
)
        SELECT FROM tree JOIN pg_trigger ON tgrelid = tree.oid
        WHERE starts_with(tgname, 'bloomswap_') AND tgname <> 'bloomswap_redisson'
        GROUP BY tgrelid HAVING count(*) >= 32
    ) THEN
        RAISE SQLSTATE '42BS0' USING
            MESSAGE = format('%s has the triggers of 32 other filters, which is the most', '"public"."users"'),
            HINT = 'use capture: reread, or uninstall another filter''s trigger';
    END IF;
    /* Binds the names in `member` and `where` as the role that runs rebuilds sees them. A view is
       made of them and printed with every name in full. Nothing may depend on the table's columns,
       or it would block migrations, so all of this is rolled back. */
    DECLARE
        view text := '"public".bloomswap_redisson' || '_view';
        definition text := format(
            'CREATE VIEW %s AS SELECT %s AS bloomswap_bound, %s::boolean AS bloomswap_where '
            'FROM %s',
            view, '(lower(name))', '(active)', '"public"."users"');
        culprit text;
        used record;
        immutable boolean[];
        expression text;
    BEGIN
SET LOCAL search_path = public, pg_temp;
SET LOCAL TimeZone = 'Etc/UTC';
SET LOCAL timezone_abbreviations = 'Default';
SET LOCAL DateStyle = 'ISO, MDY';
SET LOCAL IntervalStyle = 'postgres';
SET LOCAL lc_time = 'C';
SET LOCAL lc_numeric = 'C';
SET LOCAL lc_monetary = 'C';
SET LOCAL extra_float_digits = '1';
SET LOCAL bytea_output = 'hex';
SET LOCAL xmlbinary = 'base64';
SET LOCAL xmloption = 'content';
SET LOCAL default_text_search_config = 'pg_catalog.english';
SET LOCAL array_nulls = 'on';
SET LOCAL transform_null_equals = 'off';
SET LOCAL standard_conforming_strings = 'on';
        EXECUTE definition;
        SET LOCAL search_path = pg_catalog, pg_temp;
        SELECT jsonb_object_agg(setting, current_setting(setting)) INTO pinned FROM
        pg_catalog.unnest(ARRAY[
            'TimeZone', 'timezone_abbreviations', 'DateStyle', 'IntervalStyle', 'lc_time',
            'lc_numeric', 'lc_monetary', 'extra_float_digits', 'bytea_output', 'xmlbinary',
            'xmloption', 'default_text_search_config', 'array_nulls', 'transform_null_equals',
            'standard_conforming_strings']) AS setting
        ;
        SET LOCAL DateStyle = ISO;
        SET LOCAL IntervalStyle = postgres;
        SET LOCAL extra_float_digits = 1;
        SET LOCAL quote_all_identifiers = off;
        definition := pg_get_viewdef(view::regclass);
        /* Before PostgreSQL 16 a view keeps these two names for itself. */
        IF 'users' IN ('old', 'new') THEN
            definition := replace(definition, 'users' || '_1.', 'users' || '.');
        END IF;
        SELECT jsonb_build_object('member', '(' || btrim(matched[1]) || ')',
                                  'where', '(' || btrim(matched[2], E' \n') || ')')
        INTO holes
        FROM regexp_match(definition,
                          'SELECT(.*) AS bloomswap_bound,(.*) AS bloomswap_where') AS matched;

        SELECT matched[1] INTO culprit
        FROM regexp_matches('(lower(name))' || '(active)',
                            '''(now|today|tomorrow|yesterday)''', 'gi') AS matched
        WHERE strpos(definition, quote_literal(matched[1])) = 0;
        IF culprit IS NOT NULL THEN
            RAISE SQLSTATE '42BS0' USING HINT = 'write it with now() or current_date',
                MESSAGE = format('in a trigger, %L would stay the time of the install', culprit);
        END IF;
        culprit := substring(regexp_replace(holes->>'member', '''[^'']*''|"[^"]*"', '', 'g') FROM
            '[[:<:]](current_setting|current_schemas?|CURRENT_(?:ROLE|SCHEMA)|(?:[A-Z]+_)?USER)'
            '[[:>:]]');
        IF culprit IS NOT NULL THEN
            RAISE SQLSTATE '42BS0' USING HINT = 'write the value in its place',
                MESSAGE = format('in a trigger, the member''s %s would be each writer''s own',
                                 culprit);
        END IF;

        WITH RECURSIVE objects (classid, objid) AS (
            SELECT tableoid, oid FROM pg_rewrite WHERE ev_class = view::regclass
            UNION
            SELECT refclassid, refobjid FROM objects JOIN pg_depend USING (classid, objid)
            WHERE refclassid IN ('pg_proc'::regclass, 'pg_operator'::regclass)
               OR refclassid = 'pg_type'::regclass
                  AND refobjid IN (SELECT oid FROM pg_type WHERE typtype = 'd')
        ), own_functions AS (
            SELECT f.* FROM objects JOIN pg_proc AS f ON (f.tableoid, f.oid) = (classid, objid)
            WHERE (classid, objid) NOT IN (SELECT classid, objid FROM pg_depend WHERE deptype = 'e')
        )
        SELECT (SELECT min(pg_describe_object(classid, objid, 0)
                           || ' belongs to ' || refobjid::regrole)
                FROM objects JOIN pg_shdepend USING (classid, objid)
                WHERE dbid = (SELECT oid FROM pg_database WHERE datname = current_database())
                  AND deptype = 'o' AND refobjid IN (
                SELECT r.oid
                FROM pg_catalog.pg_roles AS r, pg_catalog.pg_class AS t, pg_catalog.pg_database AS d
                WHERE t.oid = pg_catalog.to_regclass('"public"."users"')
                  AND d.datname = pg_catalog.current_database()
                  AND NOT pg_catalog.starts_with(r.rolname::text, 'pg_')
                  AND NOT pg_catalog.pg_has_role(r.oid, t.relowner, 'MEMBER')
                  AND NOT pg_catalog.pg_has_role(r.oid, d.datdba, 'MEMBER')
               )) AS strangers_code,
               EXISTS (TABLE own_functions) AS own_functions,
               coalesce(
                   (SELECT min(oid::regprocedure::text) FROM own_functions
                    WHERE prosqlbody IS NULL
                      AND prolang NOT IN (SELECT oid FROM pg_language
                                          WHERE NOT lanispl AND lanname <> 'sql')
                      AND NOT EXISTS (SELECT FROM unnest(proconfig) AS setting
                                      WHERE starts_with(setting, 'search_path='))),
                   /* These have no syntax for their operator's schema. */
                   (SELECT min(substring(definition FROM 'IS DISTINCT FROM|NULLIF|CASE(?= )'))
                    FROM objects WHERE classid = 'pg_operator'::regclass)) AS needs_path
        INTO used;
        IF used.strangers_code IS NOT NULL THEN
            RAISE SQLSTATE '42BS0' USING MESSAGE = used.strangers_code
                    || ', who would get the rights of the table''s owner through the trigger',
                HINT = 'give it to the table''s owner; or, if it is not the one that you mean, '
                    'drop it or qualify the name';
        END IF;
        IF used.needs_path IS NOT NULL THEN
            path := 'public, pg_temp';
            PERFORM set_config('search_path', path, true);
            culprit := (
            SELECT min(pg_catalog.quote_ident(schema))
            FROM pg_catalog.unnest(pg_catalog.current_schemas(false)::text[]) AS schema, (
                SELECT r.oid
                FROM pg_catalog.pg_roles AS r, pg_catalog.pg_class AS t, pg_catalog.pg_database AS d
                WHERE t.oid = pg_catalog.to_regclass('"public"."users"')
                  AND d.datname = pg_catalog.current_database()
                  AND NOT pg_catalog.starts_with(r.rolname::text, 'pg_')
                  AND NOT pg_catalog.pg_has_role(r.oid, t.relowner, 'MEMBER')
                  AND NOT pg_catalog.pg_has_role(r.oid, d.datdba, 'MEMBER')
            ) AS stranger
            WHERE pg_catalog.has_schema_privilege(stranger.oid, schema, 'CREATE')
            );
            SET LOCAL search_path = pg_catalog, pg_temp;
            IF culprit IS NOT NULL THEN
                RAISE SQLSTATE '42BS0' USING MESSAGE = format(
                        '%s looks names up as it runs, '
                        'and other roles can define them in schema %s',
                        used.needs_path, culprit),
                    HINT = format('REVOKE CREATE ON SCHEMA %s from them, or give each function of '
                                  'your own a SET search_path', culprit);
            END IF;
        END IF;

        /* PostgreSQL tells whether an expression is immutable only to someone who indexes it. */
        FOREACH expression IN ARRAY ARRAY[holes->>'member', holes->>'where'] LOOP
            BEGIN
                definition := format(
                    'CREATE TEMPORARY TABLE %1$I (LIKE %2$s); '
                    'ALTER TABLE pg_temp.%1$I OWNER TO %3$s; '
                    'SET LOCAL search_path = %4$s; CREATE INDEX ON pg_temp.%1$I ((%5$s IS NULL)); '
                    'SET LOCAL search_path = pg_catalog, pg_temp; DROP TABLE pg_temp.%1$I',
                    'users', '"public"."users"', owner, path, expression);
                EXECUTE definition;
                immutable := array_append(immutable, true);
            EXCEPTION WHEN OTHERS THEN
                /* `follow` counts a row out by the same member that counted it in. */
                IF false THEN
                    RAISE SQLSTATE '42BS0' USING
                        MESSAGE = 'follow needs `member` and `where` to be immutable, with one '
                            'member to a row: ' || SQLERRM,
                        HINT = 'leave out now() and its like, or set `follow: off`';
                END IF;
                immutable := array_append(immutable, false);
            END;
        END LOOP;
        holes := holes || jsonb_build_object(
            /* A function of one's own is often called immutable although it reads the time zone. */
            'portable', immutable[1] AND NOT used.own_functions,
            'exact', immutable[2],
            'inputs', CASE
                WHEN strpos(holes->>'member' || (holes->>'where'),
                            quote_ident('users') || '.*') > 0
                THEN quote_ident('users') || '.*'
                ELSE concat((SELECT string_agg(quote_ident(attname), ', ' ORDER BY attnum)
                             FROM pg_rewrite AS r
                             JOIN pg_depend ON (classid, objid) = (r.tableoid, r.oid)
                             JOIN pg_attribute ON (attrelid, attnum) = (refobjid, refobjsubid)
                             WHERE ev_class = view::regclass)) END);
        RAISE SQLSTATE '42BS1';
    EXCEPTION WHEN SQLSTATE '42BS1' THEN
        NULL;
    END;

    /* The function runs with the rights of the table's owner, whoever installs it, and with the
       settings of the role that runs rebuilds, whoever writes. One of them is costly to set. */
    EXECUTE format(
        'CREATE OR REPLACE FUNCTION %s() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER '
        'SET plan_cache_mode = force_generic_plan '
        'SET lock_timeout = 0 SET search_path = %s %s AS %L',
        '"public".bloomswap_redisson', path,
        (SELECT string_agg(format('SET %s = %L', key, value), ' ') FROM jsonb_each_text(pinned)
         WHERE key <> 'timezone_abbreviations' OR NOT (holes->'portable')::boolean),
        (SELECT string_agg(CASE place % 2 WHEN 0 THEN holes->>piece ELSE piece END,
                           '/*$bloomswap*/' ORDER BY place)
         FROM string_to_table($bloomswap_body$/* bloomswap capture, version 2
   config: 1038550585524756868
   the same under any settings: /*$bloomswap*/portable/*$bloomswap*/ */
#variable_conflict use_column
DECLARE
    bloomswap_exact boolean := /*$bloomswap*/exact/*$bloomswap*/;
    bloomswap_added bytea[];
    bloomswap_removed bytea[];
    bloomswap_failure bytea;
BEGIN
    LOOP
        BEGIN
            IF coalesce(pg_catalog.pg_partition_root(TG_RELID), TG_RELID)
               <> '"public"."users"'::pg_catalog.regclass THEN
                IF TG_RELID NOT IN (WITH RECURSIVE tree (oid) AS (
    SELECT pg_catalog.to_regclass('"public"."users"')::oid
    UNION
    SELECT inhrelid FROM pg_catalog.pg_inherits JOIN tree ON inhparent = tree.oid
) TABLE tree) THEN
                    RAISE insufficient_privilege;
                END IF;
            END IF;
            IF TG_OP = 'UPDATE' AND NOT bloomswap_exact THEN
                IF (SELECT ROW(/*$bloomswap*/inputs/*$bloomswap*/) FROM (SELECT NEW.*) AS "users"
                    WHERE '"public"."users"'::pg_catalog.regclass IS NOT NULL) OPERATOR(pg_catalog.*=) (SELECT ROW(/*$bloomswap*/inputs/*$bloomswap*/) FROM (SELECT OLD.*) AS "users"
                    WHERE '"public"."users"'::pg_catalog.regclass IS NOT NULL) THEN
                    RETURN NULL;
                END IF;
            END IF;
            IF TG_OP <> 'DELETE' THEN
                bloomswap_added := ARRAY(SELECT pg_catalog.convert_to(bloomswap_member::pg_catalog.text, 'UTF8')
                    FROM (SELECT /*$bloomswap*/member/*$bloomswap*/
                          FROM (SELECT NEW.*) AS "users"
                          WHERE CASE WHEN bloomswap_exact THEN /*$bloomswap*/where/*$bloomswap*/
                                     ELSE true END)
                        AS members (bloomswap_member)
                    WHERE '"public"."users"'::pg_catalog.regclass IS NOT NULL);
            END IF;
            IF TG_OP <> 'INSERT' AND bloomswap_exact THEN
                bloomswap_removed := ARRAY(SELECT pg_catalog.convert_to(bloomswap_member::pg_catalog.text, 'UTF8')
                    FROM (SELECT /*$bloomswap*/member/*$bloomswap*/
                          FROM (SELECT OLD.*) AS "users"
                          WHERE CASE WHEN bloomswap_exact THEN /*$bloomswap*/where/*$bloomswap*/
                                     ELSE true END)
                        AS members (bloomswap_member)
                    WHERE '"public"."users"'::pg_catalog.regclass IS NOT NULL);
            END IF;
            IF coalesce(bloomswap_added, '{}')
               OPERATOR(pg_catalog.=) coalesce(bloomswap_removed, '{}') THEN
                RETURN NULL;
            END IF;
            EXIT;
        EXCEPTION WHEN OTHERS OR assert_failure THEN
            IF bloomswap_exact THEN
                bloomswap_failure := pg_catalog.convert_to(SQLSTATE, 'UTF8');
                EXIT;
            END IF;
            bloomswap_exact := true;
        END;
    END LOOP;

    PERFORM pg_catalog.pg_advisory_xact_lock_shared(7599260197485152171);
    IF pg_catalog.pg_try_advisory_xact_lock_shared(7599260197485152170) THEN
        RETURN NULL;
    END IF;

    IF pg_catalog.current_setting('bloomswap.log_7599260197485152170', true) = 'open' THEN
        INSERT INTO "public".bloomswap_redisson_log (change, member)
        SELECT * FROM (
            SELECT '!', bloomswap_failure
            UNION ALL SELECT '+', pg_catalog.unnest(bloomswap_added)
            UNION ALL SELECT '-', pg_catalog.unnest(bloomswap_removed) WHERE false
        ) AS changes (change, member) WHERE member IS NOT NULL;
        RETURN NULL;
    END IF;
    BEGIN
        LOCK TABLE "public".bloomswap_redisson_log IN ROW EXCLUSIVE MODE NOWAIT;
        INSERT INTO "public".bloomswap_redisson_log (change, member)
        SELECT * FROM (
            SELECT '!', bloomswap_failure
            UNION ALL SELECT '+', pg_catalog.unnest(bloomswap_added)
            UNION ALL SELECT '-', pg_catalog.unnest(bloomswap_removed) WHERE false
        ) AS changes (change, member) WHERE member IS NOT NULL;
        PERFORM pg_catalog.set_config('bloomswap.log_7599260197485152170', 'open', true);
    EXCEPTION WHEN OTHERS OR assert_failure THEN
        BEGIN
            PERFORM pg_catalog.nextval('"public".bloomswap_redisson_gaps');
        EXCEPTION WHEN syntax_error_or_access_rule_violation OR invalid_schema_name THEN
            NULL;
        END;
    END;
    RETURN NULL;
END$bloomswap_body$, '/*$bloomswap*/')
             WITH ORDINALITY AS pieces (piece, place)));
    EXECUTE format('ALTER FUNCTION %s() OWNER TO %s', '"public".bloomswap_redisson', owner);
    REVOKE ALL ON FUNCTION "public".bloomswap_redisson() FROM PUBLIC;

    /* The log is for workers, and for roles that can read every row of the table anyway. */
    grants := (SELECT string_agg(format('GRANT %s ON %s TO %s;', allowed, '"public".bloomswap_redisson_log', role), ' ')
               FROM (
        SELECT CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::pg_catalog.regrole::text END AS role,
               held,
               CASE WHEN held OPERATOR(pg_catalog.=) '{DELETE,SELECT}'
                         OR reads_every_row AND 'DELETE' = ANY (held) THEN 'SELECT, DELETE'
                    WHEN reads_every_row THEN 'SELECT'
               END AS allowed
        FROM pg_catalog.pg_class AS t
        LEFT JOIN pg_catalog.pg_class AS l ON l.oid = pg_catalog.to_regclass('"public".bloomswap_redisson_log'),
        LATERAL (SELECT grantee FROM pg_catalog.aclexplode(t.relacl)
                 UNION SELECT grantee FROM pg_catalog.aclexplode(l.relacl)
                 UNION SELECT oid FROM pg_catalog.pg_roles
                       WHERE t.relrowsecurity AND rolbypassrls AND NOT rolsuper) AS roles,
        LATERAL (SELECT ARRAY(SELECT DISTINCT privilege_type
                              FROM pg_catalog.aclexplode(l.relacl) AS a
                              WHERE a.grantee = roles.grantee ORDER BY 1) AS held,
                        pg_catalog.has_table_privilege(grantee, t.oid, 'SELECT')
                        AND (NOT t.relrowsecurity
                             OR grantee IN (SELECT oid FROM pg_catalog.pg_roles WHERE rolbypassrls))
                            AS reads_every_row) AS facts
        WHERE t.oid = pg_catalog.to_regclass('"public"."users"')
          AND grantee <> t.relowner AND grantee IS DISTINCT FROM l.relowner
    ) AS roles WHERE allowed IS NOT NULL);

    LOOP
        BEGIN
            SET LOCAL lock_timeout = 2000;
            IF EXISTS (SELECT FROM pg_class AS l WHERE l.oid = to_regclass('"public".bloomswap_redisson_log') AND NOT
                (l.relchecks = 0 AND NOT l.relhastriggers AND NOT l.relhasrules
                 AND ARRAY(SELECT attname::text FROM pg_catalog.pg_attribute
                           WHERE attrelid = l.oid AND attnum > 0 ORDER BY attnum)
                     OPERATOR(pg_catalog.=) '{xid,change,member}')
            ) THEN
                DROP TABLE "public".bloomswap_redisson_log;
            END IF;
            IF to_regclass('"public".bloomswap_redisson_log') IS NULL THEN
                CREATE UNLOGGED TABLE "public".bloomswap_redisson_log (
                    xid xid8 NOT NULL DEFAULT pg_current_xact_id(),
                    change text NOT NULL,
                    member bytea NOT NULL
                ) WITH (vacuum_truncate = false);
                CREATE INDEX bloomswap_redisson_xid ON "public".bloomswap_redisson_log (xid);
            END IF;
            COMMENT ON TABLE "public".bloomswap_redisson_log IS 'bloomswap capture, version 2';
            /* It counts the changes that could not be logged. */
            IF to_regclass('"public".bloomswap_redisson_gaps') IS NULL THEN
                CREATE SEQUENCE "public".bloomswap_redisson_gaps;
            END IF;
            FOR part IN SELECT oid::regclass AS name FROM pg_class
                        WHERE oid IN ('"public".bloomswap_redisson_log'::regclass, '"public".bloomswap_redisson_gaps'::regclass) AND relowner <> owner
            LOOP
                EXECUTE format('ALTER TABLE %s OWNER TO %s', part.name, owner);
            END LOOP;
            /* Row security with no policy also shuts out the roles that may read all tables. */
            FOR part IN SELECT t.relrowsecurity AS secured FROM pg_class AS t, pg_class AS l
                        WHERE t.oid = '"public"."users"'::regclass AND l.oid = '"public".bloomswap_redisson_log'::regclass
                          AND (l.relforcerowsecurity OR l.relrowsecurity <> t.relrowsecurity)
            LOOP
                EXECUTE format('ALTER TABLE %s NO FORCE ROW LEVEL SECURITY, %s ROW LEVEL SECURITY',
                               '"public".bloomswap_redisson_log', CASE WHEN part.secured THEN 'ENABLE' ELSE 'DISABLE' END);
            END LOOP;
            FOR part IN SELECT DISTINCT grantee FROM pg_class, aclexplode(relacl)
                        WHERE oid = '"public".bloomswap_redisson_log'::regclass AND grantee <> owner
            LOOP
                EXECUTE format('REVOKE ALL ON %s FROM %s CASCADE', '"public".bloomswap_redisson_log',
                               coalesce(nullif(part.grantee, 0)::regrole::text, 'PUBLIC'));
            END LOOP;
            EXECUTE concat(grants, format('GRANT ALL ON %s TO %s', '"public".bloomswap_redisson_log', owner));
            GRANT SELECT, USAGE ON SEQUENCE "public".bloomswap_redisson_gaps TO PUBLIC;
            /* For the role that runs rebuilds, which a database for tests may not have. */
            IF EXISTS (SELECT FROM pg_roles WHERE rolname = 'old_worker') THEN
                GRANT SELECT, DELETE ON "public".bloomswap_redisson_log TO "old_worker";
            ELSE
                RAISE WARNING USING MESSAGE =
                    'there is no role ' || 'old_worker' || ', so it gets no grant on ' || '"public".bloomswap_redisson_log';
            END IF;

            tables := ARRAY(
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
                SELECT name FROM parts
                WHERE EXISTS (SELECT FROM parts WHERE NOT (wanted AND defined AND enabled))
                ORDER BY inherits_trigger, name);
            /* This lock holds no writer, and makes autovacuum give way. */
            SET LOCAL lock_timeout = '2s';
            FOREACH locked IN ARRAY tables LOOP
                EXECUTE format('LOCK TABLE ONLY %s IN SHARE UPDATE EXCLUSIVE MODE', locked);
            END LOOP;
            /* Writers queue behind these, so together they get 2000 ms. */
            try_ends := clock_timestamp() + interval '2000 ms';
            FOREACH locked IN ARRAY tables LOOP
                PERFORM set_config('lock_timeout', greatest(
                    1, ceil(1000 * extract(epoch FROM try_ends - clock_timestamp())))::text, true);
                EXECUTE format('LOCK TABLE ONLY %s IN %s MODE', locked, mode);
            END LOOP;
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
                    EXECUTE format(
                        'CREATE OR REPLACE TRIGGER bloomswap_redisson AFTER INSERT OR UPDATE ON %s FOR EACH ROW '
                        'WHEN (NOT pg_catalog.pg_try_advisory_xact_lock_shared(7599260197485152170)) '
                        'EXECUTE FUNCTION %s()', part.name, '"public".bloomswap_redisson');
                ELSE
                    EXECUTE format('DROP TRIGGER bloomswap_redisson ON %s', part.name);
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
                EXECUTE format('ALTER TABLE %s ENABLE ALWAYS TRIGGER bloomswap_redisson', part.name);
            END LOOP;
            EXIT;
        EXCEPTION WHEN lock_not_available OR deadlock_detected THEN
            IF clock_timestamp() > tries_end THEN
                RAISE;
            END IF;
            PERFORM pg_sleep(0.05 + random() / 10);
        END;
    END LOOP;
    PERFORM set_config('lock_timeout', old_lock_timeout, true);
    PERFORM set_config('search_path', old_path, true);
END
$bloomswap$;
DO $bloomswap$
DECLARE
    owner pg_catalog.regrole;
    holes pg_catalog.jsonb;
    pinned pg_catalog.jsonb;
    path pg_catalog.text := 'pg_catalog, pg_temp';
    mode pg_catalog.text := 'SHARE ROW EXCLUSIVE';
    grants pg_catalog.text;
    part record;
    tables pg_catalog.regclass[];
    locked pg_catalog.regclass;
    try_ends timestamptz;
    tries_end timestamptz :=
        pg_catalog.clock_timestamp() OPERATOR(pg_catalog.+) interval '10000 ms';
    old_lock_timeout pg_catalog.text := pg_catalog.current_setting('lock_timeout');
    old_path pg_catalog.text := pg_catalog.current_setting('search_path');
BEGIN
    SET LOCAL search_path = pg_catalog, pg_temp;
    SET LOCAL lock_timeout = '2s';
    owner := (SELECT relowner FROM pg_class WHERE oid = '"public"."users"'::regclass);
    /* Each takes an advisory lock in every transaction that writes, out of the 64 that a
       transaction has on average. */
    IF EXISTS (
        WITH RECURSIVE tree (oid) AS (
    SELECT pg_catalog.to_regclass('"public"."users"')::oid
    UNION
    SELECT inhrelid FROM pg_catalog.pg_inherits JOIN tree ON inhparent = tree.oid
)
        SELECT FROM tree JOIN pg_trigger ON tgrelid = tree.oid
        WHERE starts_with(tgname, 'bloomswap_') AND tgname <> 'bloomswap_bitmap'
        GROUP BY tgrelid HAVING count(*) >= 32
    ) THEN
        RAISE SQLSTATE '42BS0' USING
            MESSAGE = format('%s has the triggers of 32 other filters, which is the most', '"public"."users"'),
            HINT = 'use capture: reread, or uninstall another filter''s trigger';
    END IF;
    /* Binds the names in `member` and `where` as the role that runs rebuilds sees them. A view is
       made of them and printed with every name in full. Nothing may depend on the table's columns,
       or it would block migrations, so all of this is rolled back. */
    DECLARE
        view text := '"public".bloomswap_bitmap' || '_view';
        definition text := format(
            'CREATE VIEW %s AS SELECT %s AS bloomswap_bound, %s::boolean AS bloomswap_where '
            'FROM %s',
            view, '"id"', '(active)', '"public"."users"');
        culprit text;
        used record;
        immutable boolean[];
        expression text;
    BEGIN
SET LOCAL search_path = public, pg_temp;
SET LOCAL TimeZone = 'Etc/UTC';
SET LOCAL timezone_abbreviations = 'Default';
SET LOCAL DateStyle = 'ISO, MDY';
SET LOCAL IntervalStyle = 'postgres';
SET LOCAL lc_time = 'C';
SET LOCAL lc_numeric = 'C';
SET LOCAL lc_monetary = 'C';
SET LOCAL extra_float_digits = '1';
SET LOCAL bytea_output = 'hex';
SET LOCAL xmlbinary = 'base64';
SET LOCAL xmloption = 'content';
SET LOCAL default_text_search_config = 'pg_catalog.english';
SET LOCAL array_nulls = 'on';
SET LOCAL transform_null_equals = 'off';
SET LOCAL standard_conforming_strings = 'on';
        EXECUTE definition;
        SET LOCAL search_path = pg_catalog, pg_temp;
        SELECT jsonb_object_agg(setting, current_setting(setting)) INTO pinned FROM
        pg_catalog.unnest(ARRAY[
            'TimeZone', 'timezone_abbreviations', 'DateStyle', 'IntervalStyle', 'lc_time',
            'lc_numeric', 'lc_monetary', 'extra_float_digits', 'bytea_output', 'xmlbinary',
            'xmloption', 'default_text_search_config', 'array_nulls', 'transform_null_equals',
            'standard_conforming_strings']) AS setting
        ;
        SET LOCAL DateStyle = ISO;
        SET LOCAL IntervalStyle = postgres;
        SET LOCAL extra_float_digits = 1;
        SET LOCAL quote_all_identifiers = off;
        definition := pg_get_viewdef(view::regclass);
        /* Before PostgreSQL 16 a view keeps these two names for itself. */
        IF 'users' IN ('old', 'new') THEN
            definition := replace(definition, 'users' || '_1.', 'users' || '.');
        END IF;
        SELECT jsonb_build_object('member', '(' || btrim(matched[1]) || ')',
                                  'where', '(' || btrim(matched[2], E' \n') || ')')
        INTO holes
        FROM regexp_match(definition,
                          'SELECT(.*) AS bloomswap_bound,(.*) AS bloomswap_where') AS matched;

        SELECT matched[1] INTO culprit
        FROM regexp_matches('"id"' || '(active)',
                            '''(now|today|tomorrow|yesterday)''', 'gi') AS matched
        WHERE strpos(definition, quote_literal(matched[1])) = 0;
        IF culprit IS NOT NULL THEN
            RAISE SQLSTATE '42BS0' USING HINT = 'write it with now() or current_date',
                MESSAGE = format('in a trigger, %L would stay the time of the install', culprit);
        END IF;
        culprit := substring(regexp_replace(holes->>'member', '''[^'']*''|"[^"]*"', '', 'g') FROM
            '[[:<:]](current_setting|current_schemas?|CURRENT_(?:ROLE|SCHEMA)|(?:[A-Z]+_)?USER)'
            '[[:>:]]');
        IF culprit IS NOT NULL THEN
            RAISE SQLSTATE '42BS0' USING HINT = 'write the value in its place',
                MESSAGE = format('in a trigger, the member''s %s would be each writer''s own',
                                 culprit);
        END IF;

        WITH RECURSIVE objects (classid, objid) AS (
            SELECT tableoid, oid FROM pg_rewrite WHERE ev_class = view::regclass
            UNION
            SELECT refclassid, refobjid FROM objects JOIN pg_depend USING (classid, objid)
            WHERE refclassid IN ('pg_proc'::regclass, 'pg_operator'::regclass)
               OR refclassid = 'pg_type'::regclass
                  AND refobjid IN (SELECT oid FROM pg_type WHERE typtype = 'd')
        ), own_functions AS (
            SELECT f.* FROM objects JOIN pg_proc AS f ON (f.tableoid, f.oid) = (classid, objid)
            WHERE (classid, objid) NOT IN (SELECT classid, objid FROM pg_depend WHERE deptype = 'e')
        )
        SELECT (SELECT min(pg_describe_object(classid, objid, 0)
                           || ' belongs to ' || refobjid::regrole)
                FROM objects JOIN pg_shdepend USING (classid, objid)
                WHERE dbid = (SELECT oid FROM pg_database WHERE datname = current_database())
                  AND deptype = 'o' AND refobjid IN (
                SELECT r.oid
                FROM pg_catalog.pg_roles AS r, pg_catalog.pg_class AS t, pg_catalog.pg_database AS d
                WHERE t.oid = pg_catalog.to_regclass('"public"."users"')
                  AND d.datname = pg_catalog.current_database()
                  AND NOT pg_catalog.starts_with(r.rolname::text, 'pg_')
                  AND NOT pg_catalog.pg_has_role(r.oid, t.relowner, 'MEMBER')
                  AND NOT pg_catalog.pg_has_role(r.oid, d.datdba, 'MEMBER')
               )) AS strangers_code,
               EXISTS (TABLE own_functions) AS own_functions,
               coalesce(
                   (SELECT min(oid::regprocedure::text) FROM own_functions
                    WHERE prosqlbody IS NULL
                      AND prolang NOT IN (SELECT oid FROM pg_language
                                          WHERE NOT lanispl AND lanname <> 'sql')
                      AND NOT EXISTS (SELECT FROM unnest(proconfig) AS setting
                                      WHERE starts_with(setting, 'search_path='))),
                   /* These have no syntax for their operator's schema. */
                   (SELECT min(substring(definition FROM 'IS DISTINCT FROM|NULLIF|CASE(?= )'))
                    FROM objects WHERE classid = 'pg_operator'::regclass)) AS needs_path
        INTO used;
        IF used.strangers_code IS NOT NULL THEN
            RAISE SQLSTATE '42BS0' USING MESSAGE = used.strangers_code
                    || ', who would get the rights of the table''s owner through the trigger',
                HINT = 'give it to the table''s owner; or, if it is not the one that you mean, '
                    'drop it or qualify the name';
        END IF;
        IF used.needs_path IS NOT NULL THEN
            path := 'public, pg_temp';
            PERFORM set_config('search_path', path, true);
            culprit := (
            SELECT min(pg_catalog.quote_ident(schema))
            FROM pg_catalog.unnest(pg_catalog.current_schemas(false)::text[]) AS schema, (
                SELECT r.oid
                FROM pg_catalog.pg_roles AS r, pg_catalog.pg_class AS t, pg_catalog.pg_database AS d
                WHERE t.oid = pg_catalog.to_regclass('"public"."users"')
                  AND d.datname = pg_catalog.current_database()
                  AND NOT pg_catalog.starts_with(r.rolname::text, 'pg_')
                  AND NOT pg_catalog.pg_has_role(r.oid, t.relowner, 'MEMBER')
                  AND NOT pg_catalog.pg_has_role(r.oid, d.datdba, 'MEMBER')
            ) AS stranger
            WHERE pg_catalog.has_schema_privilege(stranger.oid, schema, 'CREATE')
            );
            SET LOCAL search_path = pg_catalog, pg_temp;
            IF culprit IS NOT NULL THEN
                RAISE SQLSTATE '42BS0' USING MESSAGE = format(
                        '%s looks names up as it runs, '
                        'and other roles can define them in schema %s',
                        used.needs_path, culprit),
                    HINT = format('REVOKE CREATE ON SCHEMA %s from them, or give each function of '
                                  'your own a SET search_path', culprit);
            END IF;
        END IF;

        /* PostgreSQL tells whether an expression is immutable only to someone who indexes it. */
        FOREACH expression IN ARRAY ARRAY[holes->>'member', holes->>'where'] LOOP
            BEGIN
                definition := format(
                    'CREATE TEMPORARY TABLE %1$I (LIKE %2$s); '
                    'ALTER TABLE pg_temp.%1$I OWNER TO %3$s; '
                    'SET LOCAL search_path = %4$s; CREATE INDEX ON pg_temp.%1$I ((%5$s IS NULL)); '
                    'SET LOCAL search_path = pg_catalog, pg_temp; DROP TABLE pg_temp.%1$I',
                    'users', '"public"."users"', owner, path, expression);
                EXECUTE definition;
                immutable := array_append(immutable, true);
            EXCEPTION WHEN OTHERS THEN
                /* `follow` counts a row out by the same member that counted it in. */
                IF true THEN
                    RAISE SQLSTATE '42BS0' USING
                        MESSAGE = 'follow needs `member` and `where` to be immutable, with one '
                            'member to a row: ' || SQLERRM,
                        HINT = 'leave out now() and its like, or set `follow: off`';
                END IF;
                immutable := array_append(immutable, false);
            END;
        END LOOP;
        holes := holes || jsonb_build_object(
            /* A function of one's own is often called immutable although it reads the time zone. */
            'portable', immutable[1] AND NOT used.own_functions,
            'exact', immutable[2],
            'inputs', CASE
                WHEN strpos(holes->>'member' || (holes->>'where'),
                            quote_ident('users') || '.*') > 0
                THEN quote_ident('users') || '.*'
                ELSE concat((SELECT string_agg(quote_ident(attname), ', ' ORDER BY attnum)
                             FROM pg_rewrite AS r
                             JOIN pg_depend ON (classid, objid) = (r.tableoid, r.oid)
                             JOIN pg_attribute ON (attrelid, attnum) = (refobjid, refobjsubid)
                             WHERE ev_class = view::regclass)) END);
        RAISE SQLSTATE '42BS1';
    EXCEPTION WHEN SQLSTATE '42BS1' THEN
        NULL;
    END;

    /* The function runs with the rights of the table's owner, whoever installs it, and with the
       settings of the role that runs rebuilds, whoever writes. One of them is costly to set. */
    EXECUTE format(
        'CREATE OR REPLACE FUNCTION %s() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER '
        'SET plan_cache_mode = force_generic_plan '
        'SET lock_timeout = 0 SET search_path = %s %s AS %L',
        '"public".bloomswap_bitmap', path,
        (SELECT string_agg(format('SET %s = %L', key, value), ' ') FROM jsonb_each_text(pinned)
         WHERE key <> 'timezone_abbreviations' OR NOT (holes->'portable')::boolean),
        (SELECT string_agg(CASE place % 2 WHEN 0 THEN holes->>piece ELSE piece END,
                           '/*$bloomswap*/' ORDER BY place)
         FROM string_to_table($bloomswap_body$/* bloomswap capture, version 2
   config: 6668981176858493168
   the same under any settings: /*$bloomswap*/portable/*$bloomswap*/ */
#variable_conflict use_column
DECLARE
    bloomswap_exact boolean := /*$bloomswap*/exact/*$bloomswap*/;
    bloomswap_added bytea[];
    bloomswap_removed bytea[];
    bloomswap_failure bytea;
BEGIN
    LOOP
        BEGIN
            IF coalesce(pg_catalog.pg_partition_root(TG_RELID), TG_RELID)
               <> '"public"."users"'::pg_catalog.regclass THEN
                IF TG_RELID NOT IN (WITH RECURSIVE tree (oid) AS (
    SELECT pg_catalog.to_regclass('"public"."users"')::oid
    UNION
    SELECT inhrelid FROM pg_catalog.pg_inherits JOIN tree ON inhparent = tree.oid
) TABLE tree) THEN
                    RAISE insufficient_privilege;
                END IF;
            END IF;
            IF TG_OP = 'UPDATE' AND NOT bloomswap_exact THEN
                IF (SELECT ROW(/*$bloomswap*/inputs/*$bloomswap*/) FROM (SELECT NEW.*) AS "users"
                    WHERE '"public"."users"'::pg_catalog.regclass IS NOT NULL) OPERATOR(pg_catalog.*=) (SELECT ROW(/*$bloomswap*/inputs/*$bloomswap*/) FROM (SELECT OLD.*) AS "users"
                    WHERE '"public"."users"'::pg_catalog.regclass IS NOT NULL) THEN
                    RETURN NULL;
                END IF;
            END IF;
            IF TG_OP <> 'DELETE' THEN
                bloomswap_added := ARRAY(SELECT pg_catalog.convert_to(bloomswap_member::bigint::text, 'UTF8')
                    FROM (SELECT /*$bloomswap*/member/*$bloomswap*/
                          FROM (SELECT NEW.*) AS "users"
                          WHERE CASE WHEN bloomswap_exact THEN /*$bloomswap*/where/*$bloomswap*/
                                     ELSE true END)
                        AS members (bloomswap_member)
                    WHERE '"public"."users"'::pg_catalog.regclass IS NOT NULL);
            END IF;
            IF TG_OP <> 'INSERT' AND bloomswap_exact THEN
                bloomswap_removed := ARRAY(SELECT pg_catalog.convert_to(bloomswap_member::bigint::text, 'UTF8')
                    FROM (SELECT /*$bloomswap*/member/*$bloomswap*/
                          FROM (SELECT OLD.*) AS "users"
                          WHERE CASE WHEN bloomswap_exact THEN /*$bloomswap*/where/*$bloomswap*/
                                     ELSE true END)
                        AS members (bloomswap_member)
                    WHERE '"public"."users"'::pg_catalog.regclass IS NOT NULL);
            END IF;
            IF coalesce(bloomswap_added, '{}')
               OPERATOR(pg_catalog.=) coalesce(bloomswap_removed, '{}') THEN
                RETURN NULL;
            END IF;
            EXIT;
        EXCEPTION WHEN OTHERS OR assert_failure THEN
            IF bloomswap_exact THEN
                bloomswap_failure := pg_catalog.convert_to(SQLSTATE, 'UTF8');
                EXIT;
            END IF;
            bloomswap_exact := true;
        END;
    END LOOP;

    PERFORM pg_catalog.pg_advisory_xact_lock_shared(7088010978799902999);
    IF pg_catalog.pg_try_advisory_xact_lock_shared(7088010978799902998) THEN
        RETURN NULL;
    END IF;

    IF pg_catalog.current_setting('bloomswap.log_7088010978799902998', true) = 'open' THEN
        INSERT INTO "public".bloomswap_bitmap_log (change, member)
        SELECT * FROM (
            SELECT '!', bloomswap_failure
            UNION ALL SELECT '+', pg_catalog.unnest(bloomswap_added)
            UNION ALL SELECT '-', pg_catalog.unnest(bloomswap_removed) WHERE true
        ) AS changes (change, member) WHERE member IS NOT NULL;
        RETURN NULL;
    END IF;
    BEGIN
        LOCK TABLE "public".bloomswap_bitmap_log IN ROW EXCLUSIVE MODE NOWAIT;
        INSERT INTO "public".bloomswap_bitmap_log (change, member)
        SELECT * FROM (
            SELECT '!', bloomswap_failure
            UNION ALL SELECT '+', pg_catalog.unnest(bloomswap_added)
            UNION ALL SELECT '-', pg_catalog.unnest(bloomswap_removed) WHERE true
        ) AS changes (change, member) WHERE member IS NOT NULL;
        PERFORM pg_catalog.set_config('bloomswap.log_7088010978799902998', 'open', true);
    EXCEPTION WHEN OTHERS OR assert_failure THEN
        BEGIN
            PERFORM pg_catalog.nextval('"public".bloomswap_bitmap_gaps');
        EXCEPTION WHEN syntax_error_or_access_rule_violation OR invalid_schema_name THEN
            NULL;
        END;
    END;
    RETURN NULL;
END$bloomswap_body$, '/*$bloomswap*/')
             WITH ORDINALITY AS pieces (piece, place)));
    EXECUTE format('ALTER FUNCTION %s() OWNER TO %s', '"public".bloomswap_bitmap', owner);
    REVOKE ALL ON FUNCTION "public".bloomswap_bitmap() FROM PUBLIC;

    /* The log is for workers, and for roles that can read every row of the table anyway. */
    grants := (SELECT string_agg(format('GRANT %s ON %s TO %s;', allowed, '"public".bloomswap_bitmap_log', role), ' ')
               FROM (
        SELECT CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::pg_catalog.regrole::text END AS role,
               held,
               CASE WHEN held OPERATOR(pg_catalog.=) '{DELETE,SELECT}'
                         OR reads_every_row AND 'DELETE' = ANY (held) THEN 'SELECT, DELETE'
                    WHEN reads_every_row THEN 'SELECT'
               END AS allowed
        FROM pg_catalog.pg_class AS t
        LEFT JOIN pg_catalog.pg_class AS l ON l.oid = pg_catalog.to_regclass('"public".bloomswap_bitmap_log'),
        LATERAL (SELECT grantee FROM pg_catalog.aclexplode(t.relacl)
                 UNION SELECT grantee FROM pg_catalog.aclexplode(l.relacl)
                 UNION SELECT oid FROM pg_catalog.pg_roles
                       WHERE t.relrowsecurity AND rolbypassrls AND NOT rolsuper) AS roles,
        LATERAL (SELECT ARRAY(SELECT DISTINCT privilege_type
                              FROM pg_catalog.aclexplode(l.relacl) AS a
                              WHERE a.grantee = roles.grantee ORDER BY 1) AS held,
                        pg_catalog.has_table_privilege(grantee, t.oid, 'SELECT')
                        AND (NOT t.relrowsecurity
                             OR grantee IN (SELECT oid FROM pg_catalog.pg_roles WHERE rolbypassrls))
                            AS reads_every_row) AS facts
        WHERE t.oid = pg_catalog.to_regclass('"public"."users"')
          AND grantee <> t.relowner AND grantee IS DISTINCT FROM l.relowner
    ) AS roles WHERE allowed IS NOT NULL);

    LOOP
        BEGIN
            SET LOCAL lock_timeout = 2000;
            IF EXISTS (SELECT FROM pg_class AS l WHERE l.oid = to_regclass('"public".bloomswap_bitmap_log') AND NOT
                (l.relchecks = 0 AND NOT l.relhastriggers AND NOT l.relhasrules
                 AND ARRAY(SELECT attname::text FROM pg_catalog.pg_attribute
                           WHERE attrelid = l.oid AND attnum > 0 ORDER BY attnum)
                     OPERATOR(pg_catalog.=) '{xid,change,member}')
            ) THEN
                DROP TABLE "public".bloomswap_bitmap_log;
            END IF;
            IF to_regclass('"public".bloomswap_bitmap_log') IS NULL THEN
                CREATE UNLOGGED TABLE "public".bloomswap_bitmap_log (
                    xid xid8 NOT NULL DEFAULT pg_current_xact_id(),
                    change text NOT NULL,
                    member bytea NOT NULL
                ) WITH (vacuum_truncate = false);
                CREATE INDEX bloomswap_bitmap_xid ON "public".bloomswap_bitmap_log (xid);
            END IF;
            COMMENT ON TABLE "public".bloomswap_bitmap_log IS 'bloomswap capture, version 2';
            /* It counts the changes that could not be logged. */
            IF to_regclass('"public".bloomswap_bitmap_gaps') IS NULL THEN
                CREATE SEQUENCE "public".bloomswap_bitmap_gaps;
            END IF;
            FOR part IN SELECT oid::regclass AS name FROM pg_class
                        WHERE oid IN ('"public".bloomswap_bitmap_log'::regclass, '"public".bloomswap_bitmap_gaps'::regclass) AND relowner <> owner
            LOOP
                EXECUTE format('ALTER TABLE %s OWNER TO %s', part.name, owner);
            END LOOP;
            /* Row security with no policy also shuts out the roles that may read all tables. */
            FOR part IN SELECT t.relrowsecurity AS secured FROM pg_class AS t, pg_class AS l
                        WHERE t.oid = '"public"."users"'::regclass AND l.oid = '"public".bloomswap_bitmap_log'::regclass
                          AND (l.relforcerowsecurity OR l.relrowsecurity <> t.relrowsecurity)
            LOOP
                EXECUTE format('ALTER TABLE %s NO FORCE ROW LEVEL SECURITY, %s ROW LEVEL SECURITY',
                               '"public".bloomswap_bitmap_log', CASE WHEN part.secured THEN 'ENABLE' ELSE 'DISABLE' END);
            END LOOP;
            FOR part IN SELECT DISTINCT grantee FROM pg_class, aclexplode(relacl)
                        WHERE oid = '"public".bloomswap_bitmap_log'::regclass AND grantee <> owner
            LOOP
                EXECUTE format('REVOKE ALL ON %s FROM %s CASCADE', '"public".bloomswap_bitmap_log',
                               coalesce(nullif(part.grantee, 0)::regrole::text, 'PUBLIC'));
            END LOOP;
            EXECUTE concat(grants, format('GRANT ALL ON %s TO %s', '"public".bloomswap_bitmap_log', owner));
            GRANT SELECT, USAGE ON SEQUENCE "public".bloomswap_bitmap_gaps TO PUBLIC;
            /* For the role that runs rebuilds, which a database for tests may not have. */
            IF EXISTS (SELECT FROM pg_roles WHERE rolname = 'old_worker') THEN
                GRANT SELECT, DELETE ON "public".bloomswap_bitmap_log TO "old_worker";
            ELSE
                RAISE WARNING USING MESSAGE =
                    'there is no role ' || 'old_worker' || ', so it gets no grant on ' || '"public".bloomswap_bitmap_log';
            END IF;

            tables := ARRAY(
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
                SELECT name FROM parts
                WHERE EXISTS (SELECT FROM parts WHERE NOT (wanted AND defined AND enabled))
                ORDER BY inherits_trigger, name);
            /* This lock holds no writer, and makes autovacuum give way. */
            SET LOCAL lock_timeout = '2s';
            FOREACH locked IN ARRAY tables LOOP
                EXECUTE format('LOCK TABLE ONLY %s IN SHARE UPDATE EXCLUSIVE MODE', locked);
            END LOOP;
            /* Writers queue behind these, so together they get 2000 ms. */
            try_ends := clock_timestamp() + interval '2000 ms';
            FOREACH locked IN ARRAY tables LOOP
                PERFORM set_config('lock_timeout', greatest(
                    1, ceil(1000 * extract(epoch FROM try_ends - clock_timestamp())))::text, true);
                EXECUTE format('LOCK TABLE ONLY %s IN %s MODE', locked, mode);
            END LOOP;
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
                    EXECUTE format(
                        'CREATE OR REPLACE TRIGGER bloomswap_bitmap AFTER INSERT OR UPDATE OR DELETE ON %s FOR EACH ROW '
                        'WHEN (NOT pg_catalog.pg_try_advisory_xact_lock_shared(7088010978799902998)) '
                        'EXECUTE FUNCTION %s()', part.name, '"public".bloomswap_bitmap');
                ELSE
                    EXECUTE format('DROP TRIGGER bloomswap_bitmap ON %s', part.name);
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
                EXECUTE format('ALTER TABLE %s ENABLE ALWAYS TRIGGER bloomswap_bitmap', part.name);
            END LOOP;
            EXIT;
        EXCEPTION WHEN lock_not_available OR deadlock_detected THEN
            IF clock_timestamp() > tries_end THEN
                RAISE;
            END IF;
            PERFORM pg_sleep(0.05 + random() / 10);
        END;
    END LOOP;
    PERFORM set_config('lock_timeout', old_lock_timeout, true);
    PERFORM set_config('search_path', old_path, true);
END
$bloomswap$;
