-- SET LOCAL only, so that a pooler in transaction mode can hand the session on.
BEGIN ISOLATION LEVEL {isolation} READ ONLY;
-- A policy must be an error, not a shorter set.
SET LOCAL row_security = off;
-- A member's text must not depend on who asks. capture/trigger_install.sql pins the same.
SET LOCAL DateStyle = 'ISO, MDY';
SET LOCAL IntervalStyle = postgres;
SET LOCAL TimeZone = 'UTC';
SET LOCAL extra_float_digits = 1;
SET LOCAL bytea_output = hex;
SET LOCAL lc_monetary = 'C';
SET LOCAL standard_conforming_strings = on;
-- The worker keeps its own time limits, and the server ends a worker that has frozen.
SET LOCAL statement_timeout = 0;
SET LOCAL idle_in_transaction_session_timeout = {stall_ms};
SET LOCAL tcp_user_timeout = {stall_ms};
-- Without this, each slice of pages would read the whole table.
SET LOCAL enable_tidscan = on;
-- Compiling or starting workers would be paid again for every range of pages.
SET LOCAL jit = off;
SET LOCAL max_parallel_workers_per_gather = 0;
{search_path}{newer}
