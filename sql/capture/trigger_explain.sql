-- Fails for an expression that needs more than the row, and shows a subquery as a subplan.
EXPLAIN (FORMAT JSON) SELECT {member}, {where} FROM (SELECT {columns} FROM {from}) AS {"name"}
