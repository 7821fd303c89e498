-- How far the column has got, and that less the overlap; NULL for an empty source. JSON spells a
-- time the same under any DateStyle. Some styles name its zone, and CST reads back as another.
SELECT pg_catalog.to_json(mark) #>> '{}', pg_catalog.to_json(mark - {overlap}) #>> '{}'
FROM (SELECT {mark}) AS marks (mark)
