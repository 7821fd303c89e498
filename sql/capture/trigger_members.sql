-- The bytes of the members of one row, which is {row}: OLD or NEW.
-- The regclass makes a session plan this again when the table is altered. Its old plan would go on
-- reading a column by its old position.
SELECT {bytes}
                    FROM (SELECT $bloomswap_hole$member$bloomswap_hole$
                          FROM (SELECT {row}.*) AS {"name"}
                          WHERE CASE WHEN bloomswap_exact THEN $bloomswap_hole$where$bloomswap_hole$
                                     ELSE true END)
                        AS members (bloomswap_member)
                    WHERE {'from'}::pg_catalog.regclass IS NOT NULL
