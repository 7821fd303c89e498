-- What {member} and {where} mean under {path}. It fails for an expression that needs more than the
-- row, and shows a subquery as a subplan. It reads no row, but ANALYZE empties the path before the
-- plan is printed, so that every name in it is spelled the same whatever the path was.
SET LOCAL search_path = {path};
EXPLAIN (ANALYZE, VERBOSE, FORMAT JSON)
SELECT ROW({member}, {where})
FROM (SELECT {columns}
      FROM pg_catalog.unnest(
          CASE WHEN pg_catalog.set_config('search_path', 'pg_catalog', true) IS NULL
               THEN NULL::{from}[] END) AS bloomswap_row) AS {"name"};
SET LOCAL search_path = {search_path}
