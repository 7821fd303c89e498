-- Tells other workers that this transaction will add no member. The lock is only ever shared, and
-- this does not wait for anyone who takes it otherwise.
SELECT pg_catalog.pg_try_advisory_xact_lock_shared(
-- include: worker_key.sql
);
