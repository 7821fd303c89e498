-- The oldest transaction that is open, and the first after those that have ended.
SELECT pg_catalog.pg_snapshot_xmin(snapshot), pg_catalog.pg_snapshot_xmax(snapshot)
FROM pg_catalog.pg_current_snapshot() AS snapshot
