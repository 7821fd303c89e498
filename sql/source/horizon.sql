SELECT pg_catalog.pg_snapshot_xmin(pg_catalog.pg_current_snapshot())
