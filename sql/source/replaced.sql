-- A table that was truncated and reloaded, or renamed into place, looks empty to an older snapshot.
-- A function locks its tables only when it runs, so that can happen in the middle of a scan.
-- Declared before the scan and fetched after it, this sees pg_class as it was, and the locks and
-- the files as they are.
DECLARE replaced NO SCROLL CURSOR FOR
-- include: locked.sql
SELECT pg_catalog.format('%I.%I', n.nspname, c.relname)
FROM locked
CROSS JOIN pg_catalog.pg_identify_object_as_address('pg_catalog.pg_class'::pg_catalog.regclass,
                                                    relation, 0) AS present
JOIN pg_catalog.pg_namespace AS n ON n.nspname = present.object_names[1]::name
JOIN pg_catalog.pg_class AS c
    ON c.relnamespace = n.oid AND c.relname = present.object_names[2]::name
WHERE c.relkind IN ('r', 'm') AND c.relfilenode <> 0
  AND c.relfilenode IS DISTINCT FROM pg_catalog.pg_relation_filenode(relation)
