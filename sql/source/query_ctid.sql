-- The result's description tells whose ctid the query now selects. Where it reads a view, the name
-- falls through to the first item, which keeps an error out of the server's log.
SELECT bloomswap_source.ctid FROM (SELECT NULL::pg_catalog.tid AS ctid) AS nowhere, LATERAL {paged}
LIMIT 0
