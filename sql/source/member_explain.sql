-- If the member reads no column, the planner tests this condition once and not for each row.
EXPLAIN (FORMAT JSON)
SELECT FROM (SELECT {member} FROM {from} WHERE {where}) AS members (bloomswap_member)
WHERE pg_catalog.concat(bloomswap_member, 'bloomswap_gate') IS NULL
