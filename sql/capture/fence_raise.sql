-- The end of the transaction takes the fence down, as does any error.
SET LOCAL lock_timeout = {wait_ms};
SELECT pg_advisory_xact_lock({fence_key});
-- include: fence_limit.sql
