-- This session's settings as statements, and its search path alone. A standby has a postgresql.conf
-- of its own, and the trigger is installed by another role, so both are given these.
SELECT pg_catalog.format('SET LOCAL search_path = %s;', path) || (
           SELECT pg_catalog.string_agg(
               pg_catalog.format(E'\nSET LOCAL %s = %L;', setting,
                                 pg_catalog.current_setting(setting)), '')
           FROM
-- include: settings.sql
       ),
       path
-- "$user" is spelled out, since it would mean something else to that role.
FROM pg_catalog.concat(
    (SELECT pg_catalog.string_agg(pg_catalog.quote_ident(schema) || ', ', '' ORDER BY place)
     FROM pg_catalog.unnest(pg_catalog.current_schemas(false)) WITH ORDINALITY AS s (schema, place)
     WHERE NOT pg_catalog.starts_with(schema, 'pg_temp_')),
    'pg_temp') AS path
