-- What is wrong with the installed objects, or NULL; and their identity, as of the same moment.
{parts}
, installed AS (
    SELECT f.*, version, {'body'}::text AS template,
           CASE WHEN version = {version}
                THEN nullif(split_part(prosrc, '$bloomswap_bound$', 2), '')::jsonb END AS holes
    FROM pg_catalog.pg_proc AS f,
    CAST(substring(prosrc FROM 'bloomswap capture, version ([0-9]{1,9})') AS int) AS version
    WHERE f.oid = coalesce(to_regprocedure({'earlier'} || '()'),
                           to_regprocedure({'function'} || '()'))
), pinned AS (
    SELECT split_part(entry, '=', 1) AS setting, substring(entry FROM '=(.*)') AS value
    FROM installed, pg_catalog.unnest(proconfig) AS entry
), settings AS (
    -- Some casts that are called immutable read the first two, and the third spells the function.
    SELECT setting, value,
           setting IN ('extra_float_digits', 'bytea_output', 'standard_conforming_strings')
               OR (SELECT holes->>'portable' <> 'true' FROM installed) AS matters
    FROM
-- include: ../source/settings.sql
    LEFT JOIN pinned USING (setting)
)
SELECT CASE
           WHEN version > {version} THEN 'was installed by a later version of bloomswap'
           WHEN version < {version} THEN 'was installed by an earlier version of bloomswap'
           WHEN f.oid IS NULL OR l.oid IS NULL OR gaps IS NULL OR switch IS NULL
               THEN 'is not installed'
           WHEN translate(f.prosrc, E'\r', '') IS DISTINCT FROM translate(
-- include: trigger_fill.sql
               , E'\r', '') THEN 'differs from the config'
           WHEN NOT f.prosecdef OR path IS NULL OR NOT 'lock_timeout=0' = ANY (f.proconfig)
                OR EXISTS (SELECT FROM settings
                           WHERE value IS NULL AND setting <> 'timezone_abbreviations')
               THEN 'has had its function altered'
           WHEN path NOT IN ('pg_catalog, pg_temp', {'search_path'})
               THEN 'was installed for another search_path than this role''s'
           WHEN path <> 'pg_catalog, pg_temp' AND open_schema IS NOT NULL
               THEN 'looks names up in schema ' || open_schema
                    || ', where other roles can define them'
           WHEN l.relowner <> f.proowner THEN 'has a log and a function with different owners'
           WHEN f.proowner <> (SELECT nspowner FROM pg_catalog.pg_namespace
                               WHERE oid = l.relnamespace)
               THEN 'lies in a schema of another role'
           WHEN l.relforcerowsecurity OR row_security_active(l.oid)
                OR NOT has_table_privilege(f.proowner, l.oid, 'INSERT')
                OR NOT has_schema_privilege(f.proowner, l.relnamespace, 'USAGE')
                OR NOT has_sequence_privilege(f.proowner, gaps, 'USAGE')
                OR NOT has_sequence_privilege(f.proowner, switch, 'SELECT')
                OR NOT has_sequence_privilege(f.proowner, switch, 'UPDATE')
                OR NOT has_sequence_privilege(gaps, 'SELECT')
                OR NOT has_sequence_privilege(switch, 'SELECT')
                OR NOT
-- include: log_is_intact.sql
               THEN 'has had its log altered'
           WHEN t.relrowsecurity AND NOT l.relrowsecurity
               THEN 'has a log without the row security of its table'
           ELSE coalesce(
               (SELECT 'was installed for another ' || min(setting) || ' than this role''s'
                FROM settings WHERE matters AND value IS DISTINCT FROM current_setting(setting)),
               (SELECT 'would show its log to ' || min(role) || ', who cannot read the table' FROM (
-- include: log_grants.sql
                ) AS roles WHERE 'SELECT' = ANY (held) AND allowed IS NULL
                                 AND NOT l.relrowsecurity),
               (SELECT min(CASE WHEN NOT wanted THEN 'is also on '
                                WHEN NOT present THEN 'is missing on '
                                WHEN NOT defined THEN 'has been altered on '
                                WHEN NOT enabled THEN 'is disabled, or not enabled ALWAYS, on '
                           END || name::text)
                FROM parts))
       END,
       has_table_privilege(l.oid, 'SELECT') AND has_table_privilege(l.oid, 'DELETE')
           AND has_sequence_privilege(switch, 'UPDATE'),
       {identity},
       path,
       holes->>'member',
       holes->>'where'
FROM pg_catalog.pg_class AS t
LEFT JOIN pg_catalog.pg_class AS l ON l.oid = to_regclass({'log'})
LEFT JOIN installed AS f ON true,
to_regclass({'gaps'}) AS gaps,
to_regclass({'switch'}) AS switch,
LATERAL (SELECT (SELECT value FROM pinned WHERE setting = 'search_path') AS path, (
-- include: open_schema.sql
) AS open_schema) AS facts
WHERE t.oid = {'from'}::pg_catalog.regclass
