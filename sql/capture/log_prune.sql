-- Safe beside any later capture too, whose first snapshot sees all that this one does.
BEGIN ISOLATION LEVEL READ COMMITTED READ WRITE;
SET LOCAL statement_timeout = 0;
SET LOCAL lock_timeout = 800;
SET LOCAL enable_seqscan = off;
SET LOCAL jit = off;
DELETE FROM {log}
-- Without the lower bound it would walk the dead index entries of every earlier prune.
WHERE xid >= coalesce(pg_catalog.pg_snapshot_xmin(nullif({'pruned'}, '')::pg_snapshot), '0')
  AND xid < pg_catalog.pg_snapshot_xmax({'snapshot'})
  AND pg_catalog.pg_visible_in_snapshot(xid, {'snapshot'})
   -- A row that is visible and yet from the future was restored from another cluster's dump.
   OR xid >= pg_catalog.pg_snapshot_xmax(pg_catalog.pg_current_snapshot());
COMMIT
