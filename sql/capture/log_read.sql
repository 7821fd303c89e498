-- The rows that were invisible in the last snapshot, and the snapshot that sees them. Only this
-- rule gives each change exactly once: transactions commit in no order that an id could follow.
BEGIN ISOLATION LEVEL READ COMMITTED READ ONLY;
SET LOCAL search_path = pg_catalog, pg_temp;
SET LOCAL row_security = off;
SET LOCAL lock_timeout = 800;
SET LOCAL statement_timeout = 0;
SET LOCAL idle_in_transaction_session_timeout = {stall_ms};
-- The log's statistics are always stale, and usually say that it is empty.
SET LOCAL enable_seqscan = off;
SET LOCAL jit = off;
{fence}
DECLARE changes BINARY NO SCROLL CURSOR FOR
    SELECT 's', pg_catalog.convert_to(pg_current_snapshot()::text, 'UTF8')
    UNION ALL
    SELECT 'i', pg_catalog.convert_to({identity}, 'UTF8')
    UNION ALL
    SELECT 'g', CASE WHEN pg_sequence_last_value({'switch'}) > 0
                     THEN pg_catalog.int8send(last_value + is_called::int) END
    FROM {gaps}
    UNION ALL
    -- A member that is longer than {widest} comes as a row '>', without its bytes.
    SELECT CASE WHEN octet_length(member) > {widest} THEN '>' ELSE change END,
           CASE WHEN octet_length(member) <= {widest} THEN member END
    FROM {log}
    WHERE xid >= pg_snapshot_xmax({'snapshot'})
       OR xid = ANY (ARRAY(SELECT pg_snapshot_xip({'snapshot'})));
FETCH {rows} FROM changes
