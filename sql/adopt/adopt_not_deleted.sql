-- The condition that leaves out the rows which a table only marks as deleted, or no row.
SELECT pg_catalog.format(CASE typcategory WHEN 'D' THEN '%I IS NULL' WHEN 'B' THEN '%I IS NOT TRUE'
                                          WHEN 'N' THEN 'coalesce(%I, 0) = 0'
                                          ELSE $$coalesce(%I, '0') = '0'$$ END, attname)
FROM pg_catalog.pg_attribute JOIN pg_catalog.pg_type AS type ON type.oid = atttypid
WHERE attrelid = pg_catalog.to_regclass({'from'}) AND typcategory IN ('D', 'B', 'N', 'S')
  AND attname ~* '^(is_?)?(del|deleted?|removed|discarded)(_?(at|on|time|date|flag))?$'
ORDER BY attnum LIMIT 1
