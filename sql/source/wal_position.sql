-- pg_current_wal_lsn() would miss asynchronous commits. Taking a transaction id puts a commit
-- record behind the position, without which an idle primary might never send up to it.
SELECT pg_catalog.pg_current_wal_insert_lsn(), pg_catalog.pg_current_xact_id()
