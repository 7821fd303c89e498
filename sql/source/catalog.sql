-- A digest of what can change the table's members without writing a row: its partitions, its
-- columns and the labels of enums. It is 0 if some part keeps its rows elsewhere, or if a function
-- of the user's may take part, which can read anything whatever it is declared as.
-- include: tree.sql
SELECT CASE WHEN bool_and(c.relkind = 'p' OR am.amname IS NOT DISTINCT FROM 'heap')
                 AND NOT EXISTS (
                     SELECT FROM pg_catalog.pg_proc
                     WHERE oid >= 16384
                       AND strpos(lower({'member'} || {'where'}), lower(proname::text)) > 0)
            THEN 1 | pg_catalog.hashtextextended(concat(
                string_agg(concat_ws(' ', c.oid, c.xmin, parents, columns), ',' ORDER BY c.oid),
                (SELECT sum(xmin::text::bigint) FROM pg_catalog.pg_enum)), 0)
            ELSE 0
       END
FROM tree
JOIN pg_catalog.pg_class AS c USING (oid)
LEFT JOIN pg_catalog.pg_am AS am ON am.oid = c.relam,
LATERAL (SELECT sum(xmin::text::bigint) FROM pg_catalog.pg_inherits WHERE inhrelid = c.oid)
    AS inherited (parents),
LATERAL (SELECT sum(xmin::text::bigint) FROM pg_catalog.pg_attribute WHERE attrelid = c.oid)
    AS attributes (columns)
