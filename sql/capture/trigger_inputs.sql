-- The columns of {row} that `member` and `where` read. The regclass is as in trigger_members.sql.
SELECT ROW($bloomswap_hole$inputs$bloomswap_hole$) FROM (SELECT {row}.*) AS {"name"}
                    WHERE {'from'}::pg_catalog.regclass IS NOT NULL
