-- {marks} are transactions that the primary has just committed or aborted, at random. A standby
-- that has replayed them has replayed every earlier commit. One on another timeline may have got
-- further than the primary, but has given those ids to other transactions.
SELECT CASE WHEN NOT pg_catalog.pg_is_in_recovery() THEN 'primary'
            WHEN bool_or(found = 'in progress') THEN 'behind'
            WHEN bool_and(found IS NOT DISTINCT FROM status) THEN 'caught up'
            ELSE 'diverged'
       END
FROM (VALUES {marks}) AS marks (id, status),
LATERAL (SELECT CASE WHEN id < pg_catalog.pg_snapshot_xmax(pg_catalog.pg_current_snapshot())
                     THEN pg_catalog.pg_xact_status(id) ELSE 'in progress' END) AS here (found)
