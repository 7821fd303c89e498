-- Each role with a privilege on the table or on its log, and what it may have on the log. One that
-- was granted just SELECT and DELETE there is a worker, as in grants/trigger.sql.
        SELECT CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::pg_catalog.regrole::text END AS role,
               held,
               CASE WHEN held OPERATOR(pg_catalog.=) '{DELETE,SELECT}'
                         OR reads_every_row AND 'DELETE' = ANY (held) THEN 'SELECT, DELETE'
                    WHEN reads_every_row THEN 'SELECT'
               END AS allowed
        FROM pg_catalog.pg_class AS t
        LEFT JOIN pg_catalog.pg_class AS l
            ON l.oid = coalesce(pg_catalog.to_regclass({'earlier'} || '_log'),
                                pg_catalog.to_regclass({'log'})),
        LATERAL (SELECT grantee FROM pg_catalog.aclexplode(t.relacl)
                 UNION SELECT grantee FROM pg_catalog.aclexplode(l.relacl)
                 UNION SELECT oid FROM pg_catalog.pg_roles
                       WHERE t.relrowsecurity AND rolbypassrls AND NOT rolsuper) AS roles,
        LATERAL (SELECT ARRAY(SELECT DISTINCT privilege_type
                              FROM pg_catalog.aclexplode(l.relacl) AS a
                              WHERE a.grantee = roles.grantee ORDER BY 1) AS held,
                        pg_catalog.has_table_privilege(grantee, t.oid, 'SELECT')
                        AND (NOT t.relrowsecurity
                             OR grantee IN (SELECT oid FROM pg_catalog.pg_roles WHERE rolbypassrls))
                            AS reads_every_row) AS facts
        WHERE t.oid = pg_catalog.to_regclass({'from'})
          AND grantee <> t.relowner AND grantee IS DISTINCT FROM l.relowner
