-- The transactions that have written in this database, or wait for a lock to do so; among {ids}
-- unless that is empty. pg_locks shows them to any role, which pg_stat_activity's times and
-- pg_current_snapshot() do not. Readers, and so other workers, hold neither kind of lock.
-- A transaction would otherwise go on seeing pg_stat_activity as it first did.
SELECT pg_catalog.pg_stat_clear_snapshot();
WITH writers AS (
    SELECT coalesce(l.transactionid::text, l.virtualtransaction) AS id,
           coalesce('the transaction of process ' || l.pid,
                    'prepared transaction ' || quote_literal(prepared.gid),
                    'transaction ' || l.transactionid) AS name
    FROM pg_catalog.pg_locks AS l
    LEFT JOIN pg_catalog.pg_stat_activity AS backend USING (pid)
    LEFT JOIN pg_catalog.pg_prepared_xacts AS prepared ON prepared.transaction = l.transactionid
    WHERE (l.locktype = 'transactionid' AND l.granted AND l.mode = 'ExclusiveLock'
           OR l.locktype = 'relation' AND NOT l.granted AND l.mode = 'RowExclusiveLock')
      AND coalesce(backend.datname, prepared.database, current_database()) = current_database()
      -- Autovacuum has no user.
      AND (backend.pid IS NULL OR backend.usesysid IS NOT NULL)
)
SELECT string_agg(id, ','), min(name)
FROM writers
WHERE {'ids'} = '' OR id = ANY (string_to_array({'ids'}, ','))
