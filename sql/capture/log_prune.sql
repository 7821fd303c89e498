-- Safe beside any later capture too, whose first snapshot sees all that this one does.
BEGIN ISOLATION LEVEL READ COMMITTED READ WRITE;
SET LOCAL statement_timeout = 0;
SET LOCAL lock_timeout = '2s';
SET LOCAL enable_seqscan = off;
SET LOCAL jit = off;
DELETE FROM {log}
WHERE xid < pg_catalog.pg_snapshot_xmax({'snapshot'})
  AND pg_catalog.pg_visible_in_snapshot(xid, {'snapshot'});
COMMIT
