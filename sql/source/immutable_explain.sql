-- The planner refutes this contradiction, and plans no scan, only if both expressions are immutable
-- and free of subqueries. Asking it needs no privilege beyond SELECT.
SET LOCAL constraint_exclusion = on;
EXPLAIN (FORMAT JSON)
SELECT FROM {from}
WHERE pg_catalog.num_nulls({member}, {where}) IS NULL
  AND pg_catalog.num_nulls({member}, {where}) IS NOT NULL
