-- The processes that are in a worker's transaction.
    SELECT pid FROM pg_catalog.pg_locks
    WHERE locktype = 'advisory' AND objsubid = 1 AND pid IS NOT NULL
      AND classid::bigint << 32 | objid::bigint =
-- include: ../source/worker_key.sql
