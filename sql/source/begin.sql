-- SET LOCAL only, so that a pooler in transaction mode can hand the session on.
BEGIN ISOLATION LEVEL {isolation} READ ONLY;
-- A policy must be an error, not a shorter set.
SET LOCAL row_security = off;
-- The worker keeps its own time limits, and the server ends a worker that has frozen.
SET LOCAL statement_timeout = 0;
SET LOCAL idle_in_transaction_session_timeout = {stall_ms};
SET LOCAL tcp_user_timeout = {stall_ms};
-- Without this, each slice of pages would read the whole table.
SET LOCAL enable_tidscan = on;
-- Compiling or starting workers would be paid again for every range of pages.
SET LOCAL jit = off;
SET LOCAL max_parallel_workers_per_gather = 0;
{session}{newer}
