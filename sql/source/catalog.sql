-- First, a digest of what can change the table's members without writing a row: its partitions, its
-- columns and the labels of enums. It also covers the server's start and its last crash, since a
-- failover or a restored disk can hand out transaction ids a second time. It is 0 if some part keeps
-- its rows elsewhere, or if a function of the user's may take part, which can read anything whatever
-- it is declared as.
--
-- Second, a digest that changes with the writes that can make a member. It is 0 if the server does
-- not count them, or can be late without limit, as PostgreSQL 14 is for a session that goes idle.
--
-- Third, the number of rows that have been updated.
-- include: tree.sql
SELECT CASE WHEN bool_and(c.relkind = 'p' OR am.amname IS NOT DISTINCT FROM 'heap')
                 AND NOT EXISTS (
                     SELECT FROM pg_catalog.pg_proc
                     WHERE oid >= 16384
                       AND strpos(lower({'member'} || {'where'}), lower(proname::text)) > 0)
            THEN 1 | pg_catalog.hashtextextended(concat_ws(' ',
                string_agg(concat_ws(' ', c.oid, c.xmin, parents, columns), ',' ORDER BY c.oid),
                (SELECT sum(xmin::text::bigint) FROM pg_catalog.pg_enum),
                extract(epoch FROM pg_catalog.pg_postmaster_start_time()),
                extract(epoch FROM pg_catalog.pg_stat_get_bgwriter_stat_reset_time())), 0)
            ELSE 0
       END,
       CASE WHEN pg_catalog.current_setting('track_counts')::boolean
                 AND pg_catalog.current_setting('server_version_num')::int >= 150000
            THEN 1 | pg_catalog.hashtextextended(concat_ws(' ',
                sum(pg_catalog.pg_stat_get_tuples_inserted(c.oid)),
                sum(pg_catalog.pg_stat_get_tuples_updated(c.oid)),
                sum(pg_catalog.pg_relation_size(c.oid)),
                (SELECT extract(epoch FROM pg_catalog.pg_stat_get_db_stat_reset_time(oid))
                 FROM pg_catalog.pg_database WHERE datname = pg_catalog.current_database())), 0)
            ELSE 0
       END,
       sum(pg_catalog.pg_stat_get_tuples_updated(c.oid))
FROM tree
JOIN pg_catalog.pg_class AS c USING (oid)
LEFT JOIN pg_catalog.pg_am AS am ON am.oid = c.relam,
LATERAL (SELECT sum(xmin::text::bigint) FROM pg_catalog.pg_inherits WHERE inhrelid = c.oid)
    AS inherited (parents),
LATERAL (SELECT sum(xmin::text::bigint) FROM pg_catalog.pg_attribute WHERE attrelid = c.oid)
    AS attributes (columns)
