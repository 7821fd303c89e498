-- The tables that have a column which the expression {member} may name.
SELECT DISTINCT pg_catalog.format('%I.%I', nspname, relname)
FROM pg_catalog.pg_class AS c
JOIN pg_catalog.pg_namespace AS n ON n.oid = c.relnamespace
JOIN pg_catalog.pg_attribute ON attrelid = c.oid AND attnum > 0
WHERE relkind IN ('r', 'p') AND NOT relispartition
  AND nspname !~ '^(pg_|bloomswap_|information_schema$)'
  AND lower(attname::text) = ANY (regexp_split_to_array(lower({'member'}), '[^[:alnum:]_$]+'))
ORDER BY 1
