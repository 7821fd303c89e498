-- Changes with whatever can change the members unseen by the trigger: a table that is attached,
-- detached, renamed into place, truncated or rewritten; a column renamed; a trigger disabled, even
-- for a moment. It reads the catalogs alone, so it waits for no table's lock.
(
{tree}
SELECT encode(sha256(pg_catalog.convert_to(concat_ws(
    ' ',
    (SELECT string_agg(concat_ws(':', c.oid, c.relfilenode, t.oid, t.xmin), ',' ORDER BY c.oid)
     FROM tree
     JOIN pg_class AS c USING (oid)
     LEFT JOIN pg_trigger AS t ON t.tgrelid = c.oid AND t.tgname = {'prefix'}),
    (SELECT string_agg(concat_ws(':', attname, atttypid, attcollation), ',' ORDER BY attnum)
     FROM pg_attribute WHERE attrelid = to_regclass({'from'}) AND attnum > 0),
    (SELECT concat_ws(':', oid, xmin, has_schema_privilege(proowner, pronamespace, 'USAGE'),
                      has_sequence_privilege(proowner, to_regclass({'gaps'}), 'USAGE'),
                      has_sequence_privilege(proowner, to_regclass({'switch'}), 'SELECT'))
     FROM pg_proc WHERE oid = to_regprocedure({'function'} || '()')),
    (SELECT string_agg(concat_ws(':', oid, relfilenode, relowner, relforcerowsecurity),
                       ',' ORDER BY oid)
     FROM pg_class WHERE oid IN (to_regclass({'log'}), to_regclass({'gaps'}),
                                 to_regclass({'switch'})))
), pg_catalog.getdatabaseencoding())), 'hex')
)
