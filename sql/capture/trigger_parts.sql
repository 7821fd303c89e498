-- The tables that should have the trigger, and any others in the table's schema that do. One in
-- another schema is a copy, which does no harm. tgtype 21 is a row trigger
-- after INSERT or UPDATE, and 8 adds DELETE.
{tree}
, parts AS (
    SELECT c.oid::regclass AS name,
           c.relkind,
           c.oid IN (TABLE tree) AS wanted,
           c.relispartition AND c.oid <> pg_catalog.to_regclass({'from'})
               AND (c.oid IN (TABLE tree) OR t.tgparentid <> 0) AS inherits_trigger,
           t.oid IS NOT NULL AS present,
           coalesce(t.tgtype = 21 + 8 * {removals}::int AND t.tgattr::text = ''
                    AND pg_catalog.pg_get_triggerdef(t.oid) LIKE
                        '% WHEN ((NOT %pg_try_advisory_xact_lock_shared(''{capture_key}''::bigint))) %',
                    false) AS defined,
           t.tgenabled IS NOT DISTINCT FROM 'A' AS enabled
    FROM pg_catalog.pg_class AS c
    LEFT JOIN pg_catalog.pg_trigger AS t
        ON t.tgrelid = c.oid AND t.tgname = {'prefix'}
        AND t.tgfoid = pg_catalog.to_regprocedure({'function'} || '()')
    WHERE c.oid IN (TABLE tree)
       OR t.oid IS NOT NULL
          AND c.relnamespace = pg_catalog.to_regnamespace(pg_catalog.quote_ident({'schema'}))
)
