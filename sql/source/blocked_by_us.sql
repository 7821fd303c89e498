SELECT pid, mode
FROM pg_catalog.pg_locks
WHERE CASE WHEN NOT granted AND locktype = 'relation'
           THEN pg_catalog.pg_blocking_pids(pid) && ARRAY[{pids}] END
LIMIT 1
