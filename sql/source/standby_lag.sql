-- In milliseconds, or NULL if unknown. A standby that has replayed all that a connected primary
-- sent is not behind, however old its last transaction.
SELECT CASE
    WHEN EXISTS (SELECT FROM pg_catalog.pg_stat_wal_receiver)
         AND pg_catalog.pg_last_wal_replay_lsn() >= pg_catalog.pg_last_wal_receive_lsn() THEN 0
    ELSE (1000 * extract(epoch FROM pg_catalog.now()
                                    - pg_catalog.pg_last_xact_replay_timestamp()))::bigint
END
