-- A schema on this session's search path in which such a role can define a function.
            SELECT min(pg_catalog.quote_ident(schema))
            FROM pg_catalog.unnest(pg_catalog.current_schemas(false)::text[]) AS schema, (
-- include: untrusted_roles.sql
            ) AS untrusted
            WHERE pg_catalog.has_schema_privilege(untrusted.oid, schema, 'CREATE')
