SELECT pg_catalog.format_type(oid, NULL),
       typcategory,
       pg_catalog.current_setting('DateStyle') LIKE 'ISO%'
FROM pg_catalog.pg_type
WHERE oid = {oid}
