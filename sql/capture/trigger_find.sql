-- For each schema that has a filter's function: the table that first got its trigger, or NULL if that
-- is gone.
SELECT (SELECT format('%s.%I', c.relnamespace::pg_catalog.regnamespace, c.relname)
        FROM pg_catalog.pg_trigger AS t
        JOIN pg_catalog.pg_class AS c ON c.oid = t.tgrelid
        WHERE t.tgfoid = f.oid
        ORDER BY t.tgparentid, t.oid LIMIT 1),
       pg_catalog.string_agg(n.nspname::text, ', ') OVER ()
FROM pg_catalog.pg_proc AS f
JOIN pg_catalog.pg_namespace AS n ON n.oid = f.pronamespace
WHERE f.proname = {'prefix'} AND f.prorettype = 'pg_catalog.trigger'::pg_catalog.regtype
