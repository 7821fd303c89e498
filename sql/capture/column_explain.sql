SET LOCAL enable_seqscan = off;
EXPLAIN (FORMAT JSON) SELECT FROM {from} WHERE {where} AND {column} > {'example'}
