-- Whether that process waits for this one alone.
SELECT pg_catalog.pg_blocking_pids({pid}) OPERATOR(pg_catalog.=) ARRAY[pg_catalog.pg_backend_pid()]
