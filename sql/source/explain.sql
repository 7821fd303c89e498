-- Reading a whole index is no reason to give up the ranges; a selective one is.
SET LOCAL enable_indexonlyscan = off;
EXPLAIN (FORMAT JSON) SELECT {member} FROM {from} WHERE {where};
SET LOCAL enable_indexonlyscan = DEFAULT
