-- While we hold this lock no capture runs, and none can begin.
BEGIN ISOLATION LEVEL READ COMMITTED READ WRITE;
SET LOCAL statement_timeout = 0;
SET LOCAL lock_timeout = 800;
SET LOCAL row_security = off;
SELECT pg_catalog.pg_advisory_xact_lock_shared({capture_key});
SELECT pg_catalog.setval({'switch'}, 0);
-- pg-safeupdate refuses a DELETE with no WHERE.
DELETE FROM {log} WHERE xid IS NOT NULL;
COMMIT
