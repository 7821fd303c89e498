-- The primary's time, as far as this standby has replayed.
pg_catalog.pg_last_xact_replay_timestamp()
