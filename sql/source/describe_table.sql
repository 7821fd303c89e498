-- include: tree.sql
SELECT n.nspname,
       c.relname,
       c.relkind IN ('r', 'p'),
       pg_catalog.has_table_privilege(c.oid, 'SELECT'),
       NOT EXISTS (SELECT FROM tree JOIN pg_catalog.pg_class AS part USING (oid)
                   WHERE part.relkind <> 'p' AND part.reltuples <= 0),
       EXISTS (SELECT FROM pg_catalog.pg_attribute
               WHERE attrelid = c.oid AND attname::text = {'member'} AND NOT attisdropped)
FROM pg_catalog.pg_class AS c
JOIN pg_catalog.pg_namespace AS n ON n.oid = c.relnamespace
WHERE c.oid = pg_catalog.to_regclass({'from'})
