-- Tells the trigger to log for {lasts_ms} more, and to wait for the fence for up to {fence_ms}. Gives
-- the snapshot and the count of gaps from just before that.
BEGIN ISOLATION LEVEL READ COMMITTED READ WRITE;
SET LOCAL search_path = pg_catalog, pg_temp;
SET LOCAL lock_timeout = 800;
SET LOCAL synchronous_commit = off;
SELECT pg_current_snapshot(), last_value + is_called::int,
       setval({'switch'}, (1000 * extract(epoch FROM clock_timestamp()) + {lasts_ms})::bigint << 20
                          | least({fence_ms}, 1048575))
FROM {gaps};
COMMIT
