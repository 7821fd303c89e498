-- Whether the role may install a trigger on a table; and an indexed column that grows, if any.
SELECT c.relkind IN ('r', 'p') AND pg_catalog.pg_has_role(c.relowner, 'USAGE')
           AND pg_catalog.has_database_privilege(pg_catalog.current_database(), 'CREATE'),
       (SELECT attname
        FROM pg_catalog.pg_index
        JOIN pg_catalog.pg_attribute ON attrelid = indrelid AND attnum = indkey[0]
        WHERE indrelid = c.oid AND indisvalid AND indpred IS NULL
          AND pg_catalog.has_column_privilege(c.oid, attnum, 'SELECT')
          AND CASE WHEN atttypid::regtype = ANY ('{timestamp, timestamptz}'::regtype[])
                   THEN attname ~* 'updated|modified|created'
                   ELSE atttypid::regtype = ANY ('{int4, int8}'::regtype[])
                        AND pg_catalog.pg_get_serial_sequence({'from'}, attname) IS NOT NULL
              END
-- A time of change also shows the rows whose member was edited.
        ORDER BY attname !~* 'updated|modified', attnum LIMIT 1)
FROM pg_catalog.pg_class AS c
WHERE c.oid = pg_catalog.to_regclass({'from'})
