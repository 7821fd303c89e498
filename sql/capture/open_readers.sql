-- The transactions in this database that have not written yet, less those in {key}; among {ids}
-- unless that is empty. Vacuum inserts nothing, and two workers would wait for each other.
SELECT pg_catalog.pg_stat_clear_snapshot();
WITH locks AS (
    SELECT * FROM pg_catalog.pg_locks WHERE mode = 'ExclusiveLock' AND granted
), readers AS (
    SELECT pid || ':' || virtualxid AS id
    FROM locks JOIN pg_catalog.pg_stat_activity USING (pid)
    WHERE locktype = 'virtualxid' AND datname = current_database() AND usesysid IS NOT NULL
      AND pid <> pg_catalog.pg_backend_pid()
      AND pid NOT IN (
-- include: ../source/workers.sql
      )
      AND pid NOT IN (SELECT pid FROM pg_catalog.pg_stat_progress_vacuum)
      AND NOT EXISTS (SELECT FROM locks AS own
                      WHERE own.locktype = 'transactionid' AND own.pid = locks.pid)
)
SELECT string_agg(id, ','), min(id), count(*)
FROM readers
WHERE id <> ALL (string_to_array({'key'}, ','))
  AND ({'ids'} = '' OR id = ANY (string_to_array({'ids'}, ',')))
