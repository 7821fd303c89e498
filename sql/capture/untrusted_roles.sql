-- The roles that do not have the rights of the table's owner, or of the database's, already.
                SELECT r.oid
                FROM pg_catalog.pg_roles AS r, pg_catalog.pg_class AS t, pg_catalog.pg_database AS d
                WHERE t.oid = pg_catalog.to_regclass({'from'})
                  AND d.datname = pg_catalog.current_database()
                  AND NOT pg_catalog.starts_with(r.rolname::text, 'pg_')
                  AND NOT pg_catalog.pg_has_role(r.oid, t.relowner, 'MEMBER')
                  AND NOT pg_catalog.pg_has_role(r.oid, d.datdba, 'MEMBER')
