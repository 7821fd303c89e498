-- What is wrong with the installed objects, or NULL; and their identity, as of the same moment.
{parts}
SELECT CASE
           WHEN f.oid IS NULL OR log IS NULL THEN 'is not installed'
           WHEN substring(f.prosrc FROM 'bloomswap capture, version (\d{1,9})')::int > {version}
               THEN 'was installed by a later version of bloomswap'
           WHEN translate(f.prosrc, E'\r', '') <> translate({'body'}, E'\r', '')
               THEN 'differs from the config'
           WHEN NOT f.prosecdef OR NOT coalesce(f.proconfig, '{}') @> ARRAY(
                   SELECT setting || '=' || current_setting(setting)
                   FROM unnest(ARRAY['search_path', 'DateStyle', 'IntervalStyle', 'TimeZone',
                                     'extra_float_digits', 'bytea_output', 'lc_monetary',
                                     'standard_conforming_strings']) AS setting
                   UNION ALL SELECT 'lock_timeout=0')
               THEN 'has had its function altered'
           ELSE (SELECT min(CASE WHEN NOT wanted THEN 'is also on '
                                 WHEN NOT present THEN 'is missing on '
                                 WHEN NOT defined THEN 'has been altered on '
                                 WHEN NOT enabled THEN 'is disabled, or not enabled ALWAYS, on '
                            END || name::text)
                 FROM parts)
       END,
       has_table_privilege(log, 'SELECT') AND has_table_privilege(log, 'DELETE'),
       current_user,
       {identity}
FROM to_regclass({'log'}) AS log
LEFT JOIN pg_proc AS f ON f.oid = to_regprocedure({'function'} || '()')
