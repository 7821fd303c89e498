-- Once the table is gone, the objects are known by their name and by having no trigger left.
DO $bloomswap$
DECLARE
    home regnamespace;
    old_lock_timeout text := pg_catalog.current_setting('lock_timeout');
BEGIN
    SET LOCAL lock_timeout = '2s';
    FOR home IN
        SELECT relnamespace FROM pg_catalog.pg_class WHERE oid = pg_catalog.to_regclass({'from'})
        UNION
        SELECT pronamespace FROM pg_catalog.pg_proc AS f
        WHERE proname = '{prefix}' AND pg_catalog.to_regclass({'from'}) IS NULL
          AND NOT EXISTS (SELECT FROM pg_catalog.pg_trigger WHERE tgfoid = f.oid)
    LOOP
        EXECUTE pg_catalog.format('DROP FUNCTION IF EXISTS %s.{prefix}() CASCADE', home);
        EXECUTE pg_catalog.format('DROP TABLE IF EXISTS %s.{prefix}_log', home);
    END LOOP;
    PERFORM pg_catalog.set_config('lock_timeout', old_lock_timeout, true);
END
$bloomswap$;
