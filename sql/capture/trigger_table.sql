-- The columns that a trigger can read, which a virtual one is not; and a part of the table whose
-- writes no trigger here would see.
{tree}
SELECT (SELECT string_agg(quote_ident(attname), ', ')
        FROM pg_attribute
        WHERE attrelid = to_regclass({'from'}) AND attnum > 0 AND NOT attisdropped
          AND attgenerated <> 'v' AND has_column_privilege(attrelid, attnum, 'SELECT')),
       (SELECT min(oid::regclass::text) FROM tree JOIN pg_class USING (oid)
        WHERE relkind NOT IN ('r', 'p')),
       current_user
