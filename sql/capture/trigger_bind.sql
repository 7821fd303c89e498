-- Part of trigger_install.sql. SQLSTATE 42BS0 is a refusal, whose hint is the remedy.
    /* Binds the names in `member` and `where` as the role that runs rebuilds sees them. A view is
       made of them and printed with every name in full. Nothing may depend on the table's columns,
       or it would block migrations, so all of this is rolled back. */
    DECLARE
        view text := {'function'} || '_view';
        definition text := format(
            'CREATE VIEW %s AS SELECT %s AS bloomswap_bound, %s::boolean AS bloomswap_where '
            'FROM %s',
            view, {'member'}, {'where'}, {'from'});
        culprit text;
        used record;
        immutable boolean[];
        expression text;
    BEGIN
{session}
        EXECUTE definition;
        SET LOCAL search_path = pg_catalog, pg_temp;
        SELECT jsonb_object_agg(setting, current_setting(setting)) INTO pinned FROM
-- include: ../source/settings.sql
        ;
        SET LOCAL DateStyle = ISO;
        SET LOCAL IntervalStyle = postgres;
        SET LOCAL extra_float_digits = 1;
        SET LOCAL quote_all_identifiers = off;
        definition := pg_get_viewdef(view::regclass);
        /* Before PostgreSQL 16 a view keeps these two names for itself. */
        IF {'name'} IN ('old', 'new') THEN
            definition := replace(definition, {'name'} || '_1.', {'name'} || '.');
        END IF;
        SELECT jsonb_build_object('member', '(' || btrim(matched[1]) || ')',
                                  'where', '(' || btrim(matched[2], E' \n') || ')')
        INTO holes
        FROM regexp_match(definition,
                          'SELECT(.*) AS bloomswap_bound,(.*) AS bloomswap_where') AS matched;

        SELECT matched[1] INTO culprit
        FROM regexp_matches({'member'} || {'where'},
                            '''(now|today|tomorrow|yesterday)''', 'gi') AS matched
        WHERE strpos(definition, quote_literal(matched[1])) = 0;
        IF culprit IS NOT NULL THEN
            RAISE SQLSTATE '42BS0' USING HINT = 'write it with now() or current_date',
                MESSAGE = format('in a trigger, %L would stay the time of the install', culprit);
        END IF;
        culprit := substring(regexp_replace(holes->>'member', '''[^'']*''|"[^"]*"', '', 'g') FROM
            '[[:<:]](current_setting|current_schemas*|CURRENT_ROLE|CURRENT_SCHEMA|[A-Z]+_USER|USER)'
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
-- include: untrusted_roles.sql
               )) AS untrusted_code,
               EXISTS (TABLE own_functions) AS own_functions,
               coalesce(
                   (SELECT min(oid::regprocedure::text) FROM own_functions
                    WHERE prosqlbody IS NULL
                      AND prolang NOT IN (SELECT oid FROM pg_language
                                          WHERE NOT lanispl AND lanname <> 'sql')
                      AND NOT EXISTS (SELECT FROM unnest(proconfig) AS setting
                                      WHERE starts_with(setting, 'search_path='))),
                   /* These have no syntax for their operator's schema. */
                   (SELECT min(rtrim(substring(definition FROM 'IS DISTINCT FROM|NULLIF|CASE ')))
                    FROM objects WHERE classid = 'pg_operator'::regclass)) AS needs_path
        INTO used;
        IF used.untrusted_code IS NOT NULL THEN
            RAISE SQLSTATE '42BS0' USING MESSAGE = used.untrusted_code
                    || ', who would get the rights of the table''s owner through the trigger',
                HINT = 'give it to the table''s owner; or, if it is not the one that you mean, '
                    'drop it or qualify the name';
        END IF;
        IF used.needs_path IS NOT NULL THEN
            path := {'search_path'};
            PERFORM set_config('search_path', path, true);
            culprit := (
-- include: open_schema.sql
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
                    {'name'}, {'from'}, owner, path, expression);
                EXECUTE definition;
                immutable := array_append(immutable, true);
            EXCEPTION WHEN OTHERS THEN
                /* `follow` counts a row out by the same member that counted it in. */
                IF {removals} THEN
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
                            quote_ident({'name'}) || '.*') > 0
                THEN quote_ident({'name'}) || '.*'
                ELSE concat((SELECT string_agg(quote_ident(attname), ', ' ORDER BY attnum)
                             FROM pg_rewrite AS r
                             JOIN pg_depend ON (classid, objid) = (r.tableoid, r.oid)
                             JOIN pg_attribute ON (attrelid, attnum) = (refobjid, refobjsubid)
                             WHERE ev_class = view::regclass)) END);
        RAISE SQLSTATE '42BS1';
    EXCEPTION WHEN SQLSTATE '42BS1' THEN
        NULL;
    END;
