-- The transactions that have written in this database, or wait for a lock to do so; or, unless
-- {ids} is empty, those of them that are still open. pg_locks shows them to any role, which
-- pg_stat_activity's times and pg_current_snapshot() do not. Readers, and so other workers, hold
-- neither kind of lock. One that waits, or that writes to a foreign table, has no id, and goes by
-- its virtual one.
-- A transaction would otherwise go on seeing pg_stat_activity as it first did.
SELECT pg_catalog.pg_stat_clear_snapshot();
WITH locks AS (
    SELECT *, locktype = 'transactionid' AND mode = 'ExclusiveLock' AS is_own_id
    FROM pg_catalog.pg_locks
), writers AS (
    SELECT CASE WHEN l.is_own_id THEN l.transactionid::text ELSE l.virtualtransaction END AS id,
           coalesce('the transaction of process ' || l.pid,
                    'prepared transaction ' || quote_literal(prepared.gid),
                    'transaction ' || l.transactionid) AS name
    FROM locks AS l
    LEFT JOIN pg_catalog.pg_stat_activity AS backend USING (pid)
    LEFT JOIN pg_catalog.pg_prepared_xacts AS prepared ON prepared.transaction = l.transactionid
    WHERE (l.is_own_id
           OR l.locktype = 'relation' AND l.mode = 'RowExclusiveLock'
              AND (NOT l.granted OR {'ids'} <> ''
                   OR l.relation IN (SELECT ftrelid FROM pg_catalog.pg_foreign_table)))
      AND ({'ids'} = ''
           OR ARRAY[l.transactionid::text, l.virtualtransaction] && string_to_array({'ids'}, ','))
      AND coalesce(backend.datname, prepared.database, current_database()) = current_database()
      -- Autovacuum has no user.
      AND (backend.pid IS NULL OR backend.usesysid IS NOT NULL)
)
SELECT string_agg(DISTINCT id, ','), min(name), count(DISTINCT name) FROM writers
