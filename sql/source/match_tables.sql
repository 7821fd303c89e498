-- The full names of the tables that the pattern {table} matches, as psql's \dt reads one: a regular
-- expression in which * and ? are wildcards, a dot ends the schema, and quotes keep the case. A line
-- break stands for that dot here. A partition is left to its table, if that matches too.
WITH pattern AS (
    SELECT '(?p)^(' || string_agg(
               CASE WHEN starts_with(token, '"')
                    THEN regexp_replace(replace(btrim(token, '"'), '""', '"'),
                                        E'\\W', E'\\\\\\&', 'g')
                    WHEN token = '*' THEN '.*'
                    WHEN token = '?' THEN '.'
                    WHEN token = '$' THEN '[$]'
                    WHEN token = '.' THEN E')\n('
                    ELSE lower(token)
               END, '' ORDER BY place) || ')$' AS regex,
           bool_or(token = '.') AS has_schema
    FROM regexp_matches({'table'}, '"(?:[^"]|"")*"|.', 'g') WITH ORDINALITY AS tokens (found, place),
         unnest(found) AS token
), matches AS (
    SELECT c.oid, nspname, relname
    FROM pattern, pg_catalog.pg_class AS c
    JOIN pg_catalog.pg_namespace AS n ON n.oid = c.relnamespace
    WHERE relkind IN ('r', 'p', 'f') AND nspname !~ '^(pg_|bloomswap_|information_schema$)'
      AND CASE WHEN has_schema THEN nspname || E'\n' || relname ~ regex
               ELSE relname ~ regex AND pg_catalog.pg_table_is_visible(c.oid) END
)
SELECT pg_catalog.format('%I.%I', nspname, relname)
FROM matches
WHERE NOT EXISTS (SELECT FROM pg_catalog.pg_inherits JOIN matches AS parent ON parent.oid = inhparent
                  WHERE inhrelid = matches.oid)
ORDER BY nspname, relname
