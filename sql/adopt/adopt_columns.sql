-- The columns that may hold a filter's members, those of the largest tables first. It reads the
-- catalogs alone, and so locks no table.
WITH RECURSIVE roots AS (
    SELECT c.oid, c.relname, c.relkind, format('%I.%I', n.nspname, c.relname) AS name,
-- The pattern of the tables whose names differ from this one's only in their numbers.
           CASE WHEN c.relname !~ '[0-9]' OR c.relname ~ '"' THEN ''
                WHEN c.relname ~ '^[a-z0-9_]*$'
                THEN format('%I.%s', n.nspname, regexp_replace(c.relname, '[0-9]+', '[0-9]+', 'g'))
                ELSE format('%I."%s"', n.nspname, regexp_replace(c.relname, '[0-9]+', '"[0-9]+"', 'g'))
           END AS pattern,
           pg_catalog.has_schema_privilege(n.oid, 'USAGE') AS reachable
    FROM pg_catalog.pg_class AS c
    JOIN pg_catalog.pg_namespace AS n ON n.oid = c.relnamespace
    WHERE CASE WHEN {'table'} <> '' THEN c.oid = pg_catalog.to_regclass(nullif({'table'}, ''))
               ELSE c.relkind IN ('r', 'p') AND NOT c.relispartition
                    AND n.nspname !~ '^pg_|^information_schema$' AND c.relname !~ '^bloomswap_'
          END
), parts (root, oid) AS (
    SELECT oid, oid FROM roots
    UNION
    SELECT root, inhrelid FROM pg_catalog.pg_inherits JOIN parts ON inhparent = parts.oid
), sizes AS (
-- The running count is the fresher, unless the statistics have been reset.
    SELECT root,
           sum(CASE WHEN 2 * counted < reltuples THEN reltuples::bigint ELSE counted END) AS live,
           sum(pg_catalog.pg_stat_get_tuples_deleted(oid)) AS deleted
    FROM parts JOIN pg_catalog.pg_class USING (oid),
         pg_catalog.pg_stat_get_live_tuples(oid) AS counted
    WHERE relkind <> 'p'
    GROUP BY root
), columns AS (
    SELECT attrelid AS root, attnum, attname::text AS member, quote_ident(attname) AS sql, base,
-- ICU's lower() is the one that agrees with applications beyond ASCII.
           CASE WHEN typcategory = 'S' THEN format(
               CASE WHEN pg_catalog.to_regcollation('"und-x-icu"') IS NULL THEN 'lower(%I)'
                    ELSE 'lower(%I COLLATE "und-x-icu")' END, attname) END AS lowered,
           reachable AND pg_catalog.has_column_privilege(attrelid, attnum, 'SELECT') AS readable
    FROM roots
    JOIN pg_catalog.pg_attribute ON attrelid = roots.oid AND attnum > 0 AND NOT attisdropped
    JOIN pg_catalog.pg_type AS type ON type.oid = atttypid,
    LATERAL (SELECT coalesce(nullif(typbasetype, 0), type.oid)) AS types (base)
    WHERE (typcategory = 'S' OR base::regtype = ANY ('{int2, int4, int8, uuid}'::regtype[]))
      AND {'member'} IN ('', attname::text)
)
SELECT name, relname, pattern, member, base, relkind IN ('r', 'p'), live, deleted, readable,
       sql, lowered, CASE WHEN lowered IS NOT NULL THEN format(trimming, sql) END,
       CASE WHEN lowered IS NOT NULL THEN format(trimming, lowered) END
FROM (
    TABLE columns
    UNION ALL
-- Any other member that the user names counts as a column.
    SELECT oid, 0, {'member'}, {'expression'}, {type}, NULL, true
    FROM roots WHERE {'expression'} <> '' AND NOT EXISTS (TABLE columns)
) AS members
JOIN roots ON roots.oid = members.root
LEFT JOIN sizes USING (root),
(SELECT $$btrim(%s, E' \t\r\n')$$) AS formats (trimming)
ORDER BY live DESC NULLS LAST, name, attnum
