-- A session that waits for one of the processes {pids}, for a lock of the kind {locktype}.
SELECT pid, mode
FROM pg_catalog.pg_locks
WHERE CASE WHEN NOT granted AND locktype = {'locktype'}
           THEN pg_catalog.pg_blocking_pids(pid) && ARRAY[{pids}] END
LIMIT 1
