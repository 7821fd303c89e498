-- A range of pages on the parent covers that range in every child, so the largest child decides.
-- relpages would be stale.
-- include: tree.sql
SELECT pg_catalog.pg_current_snapshot(),
       max(pg_catalog.pg_relation_size(c.oid)) / pg_catalog.current_setting('block_size')::bigint,
       bool_and(c.relkind = 'p' OR am.amname IS NOT DISTINCT FROM 'heap')
FROM tree
JOIN pg_catalog.pg_class AS c USING (oid)
LEFT JOIN pg_catalog.pg_am AS am ON am.oid = c.relam
