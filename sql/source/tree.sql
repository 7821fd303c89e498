-- The table and all its partitions and inheritance children, without locking any.
WITH RECURSIVE tree (oid) AS (
    SELECT pg_catalog.to_regclass({'from'})::oid
    UNION
    SELECT inhrelid FROM pg_catalog.pg_inherits JOIN tree ON inhparent = tree.oid
)
