-- Writers that find the lock free hold it shared, and do not call the trigger's function. From the
-- moment that we ask for it, new writers call it, and none is blocked. It is granted once those that
-- did not have ended.
-- Without this a server would not notice, while it waits, that the worker has died.
SELECT set_config('client_connection_check_interval', '1s', true) WHERE version() LIKE '%linux%';
SET LOCAL lock_timeout = {wait_ms};
SELECT pg_advisory_xact_lock({capture_key})
