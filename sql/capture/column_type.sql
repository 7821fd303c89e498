-- COALESCE with an untyped NULL turns a domain into its base type.
SELECT pg_catalog.pg_typeof(coalesce((SELECT {column} FROM {from} LIMIT 0), NULL))
