-- Rows from about {pages} pages, all over a table, in an order that is random and always the same.
-- The same block numbers are picked in each partition, so the largest must get several.
SELECT * FROM (
    SELECT {values} FROM {from} TABLESAMPLE SYSTEM ((
-- include: ../source/tree.sql
        SELECT 100.0 / greatest(1, least(sum(pages) / {pages}, max(pages) / 8))
        FROM tree, LATERAL (SELECT pg_catalog.pg_relation_size(oid)
                                   / pg_catalog.current_setting('block_size')::numeric) AS sizes (pages)
    )) REPEATABLE (1)
) AS sample
ORDER BY pg_catalog.hashtext(sample::text) LIMIT {rows}
