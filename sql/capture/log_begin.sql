-- Writers that find the lock free hold it shared and log nothing. From the moment that we ask for
-- it, new writers log, and none is blocked. It is granted once those that did not log have ended.
-- The first savepoint lets a failure be explained, and the second lets go of the sequence.
-- The log's statistics are always stale, and usually say that it is empty.
SET LOCAL enable_seqscan = off;
-- Without this a server would not notice, while it waits, that the worker has died.
SELECT set_config('client_connection_check_interval', '1s', true) WHERE version() LIKE '%linux%';
SET LOCAL lock_timeout = {wait_ms};
SAVEPOINT attempt;
SELECT pg_advisory_xact_lock({capture_key});
RELEASE attempt;
SAVEPOINT attempt;
SELECT pg_current_snapshot(), last_value + is_called::int FROM {gaps};
ROLLBACK TO attempt;
RELEASE attempt
