-- A schema on this session's search path in which such a role can define a function.
            SELECT min(pg_catalog.quote_ident(schema))
            FROM pg_catalog.unnest(pg_catalog.current_schemas(false)::text[]) AS schema, (
-- include: strangers.sql
            ) AS stranger
            WHERE pg_catalog.has_schema_privilege(stranger.oid, schema, 'CREATE')
