-- The full name of {table} and its schema's name, or no row. SQL's reading of the name comes first. Failing that, each
-- part without quotes may mean its exact case, as a `member` does.
SELECT pg_catalog.format('%I.%I', n.nspname, c.relname), n.nspname
FROM pg_catalog.regexp_match({'table'}, '^(?:("[^"]*"|[^".]+)[.])?("[^"]*"|[^".]+)$') AS part,
LATERAL (SELECT part[1] || '.', '"' || pg_catalog.btrim(part[1], '"') || '".',
                part[2], '"' || pg_catalog.btrim(part[2], '"') || '"')
    AS parts (schema, exact_schema, name, exact_name),
pg_catalog.pg_class AS c
JOIN pg_catalog.pg_namespace AS n ON n.oid = c.relnamespace
WHERE c.oid = coalesce(pg_catalog.to_regclass({'table'}),
                       pg_catalog.to_regclass(coalesce(exact_schema, '') || exact_name),
                       pg_catalog.to_regclass(schema || exact_name),
                       pg_catalog.to_regclass(exact_schema || name))
