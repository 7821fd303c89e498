-- Once the table is gone, the objects are known by their name and by having no trigger left. Up to
-- version 2, they lay in the table's schema.
DO $bloomswap$
DECLARE
    source pg_catalog.regclass := pg_catalog.to_regclass(nullif({'from'}, ''));
    home pg_catalog.regnamespace;
    mode pg_catalog.text := 'ACCESS EXCLUSIVE';
-- include: try_declare.sql
    LOOP
        BEGIN
            FOR home IN
                SELECT relnamespace FROM pg_class WHERE oid = source
                UNION
                SELECT oid FROM pg_namespace WHERE nspname = '{home}' AND source IS NOT NULL
                UNION
                SELECT pronamespace FROM pg_proc AS f
                WHERE proname = '{prefix}' AND source IS NULL
                  AND NOT EXISTS (SELECT FROM pg_trigger WHERE tgfoid = f.oid)
            LOOP
                tables := ARRAY(SELECT tgrelid FROM pg_trigger
                                WHERE tgfoid = to_regprocedure(home || '.{prefix}()')
                                ORDER BY tgparentid, tgrelid);
-- include: lock_tables.sql
                EXECUTE format('DROP FUNCTION IF EXISTS %s.{prefix}() CASCADE', home);
                EXECUTE format('DROP TABLE IF EXISTS %s.{prefix}_log', home);
                EXECUTE format('DROP SEQUENCE IF EXISTS %1$s.{prefix}_gaps, %1$s.{prefix}_switch',
                               home);
                /* A schema stays if it holds anything else, or if a DBA had to create it. */
                IF starts_with(home::text, '{prefix}')
                   AND has_database_privilege(current_database(), 'CREATE')
                   AND NOT EXISTS (SELECT FROM pg_depend
                                   WHERE (refclassid, refobjid) = ('pg_namespace'::regclass, home))
                THEN
                    EXECUTE format('DROP SCHEMA %s', home);
                END IF;
            END LOOP;
-- include: try_again.sql
$bloomswap$;
