-- What lock_tables.sql and try_again.sql need. It starts the block, with a path that nobody can
-- add to.
    tables pg_catalog.regclass[];
    locked pg_catalog.regclass;
    try_ends timestamptz;
    tries_end timestamptz :=
        pg_catalog.clock_timestamp() OPERATOR(pg_catalog.+) interval '{patience_ms} ms';
    old_lock_timeout pg_catalog.text := pg_catalog.current_setting('lock_timeout');
    old_path pg_catalog.text := pg_catalog.current_setting('search_path');
BEGIN
    SET LOCAL search_path = pg_catalog, pg_temp;
    SET LOCAL lock_timeout = '2s';
