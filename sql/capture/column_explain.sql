-- The plan is searched for the example, as it is written here.
SET LOCAL DateStyle = ISO;
SET LOCAL enable_seqscan = off;
EXPLAIN (FORMAT JSON) SELECT FROM {from} WHERE {where} AND {column} > {'example'}
