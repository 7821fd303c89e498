-- The connections that the application leaves free under the server's, the database's and the
-- role's limit; how many of those are in a worker's transaction now; and the size of the lock table.
WITH sessions AS (
    SELECT usename, datname, pid IN (
-- include: workers.sql
    ) AS is_worker
    FROM pg_catalog.pg_stat_activity WHERE datid IS NOT NULL AND usesysid IS NOT NULL
)
SELECT greatest(0, least(
           most - pg_catalog.current_setting('superuser_reserved_connections')::int
                - coalesce(pg_catalog.current_setting('reserved_connections', true)::int, 0)
                - (SELECT count(*) FROM sessions WHERE NOT is_worker),
           nullif(d.datconnlimit, -1)
               - (SELECT count(*) FROM sessions WHERE NOT is_worker AND datname = d.datname),
           nullif(r.rolconnlimit, -1)
               - (SELECT count(*) FROM sessions WHERE NOT is_worker AND usename = r.rolname))),
       (SELECT count(*) FROM sessions WHERE is_worker),
       pg_catalog.current_setting('max_locks_per_transaction')::bigint
           * (most + pg_catalog.current_setting('max_prepared_transactions')::int)
FROM pg_catalog.pg_database AS d, pg_catalog.pg_roles AS r,
     CAST(pg_catalog.current_setting('max_connections') AS int) AS most
WHERE d.datname = pg_catalog.current_database() AND r.rolname = session_user
