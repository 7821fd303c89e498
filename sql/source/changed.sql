-- The rows written by transaction {horizon} or a later one. pg_visible_in_snapshot would miss
-- subtransactions. A frozen row keeps its id, which after a wraparound can seem to lie ahead, so
-- there is a second bound. Nearly every row fails the first.
pg_catalog.age(xmin) <= (SELECT pg_catalog.age({'horizon'}::xid8::xid))
AND pg_catalog.age(xmin)
    >= (SELECT pg_catalog.age(pg_catalog.pg_snapshot_xmax(pg_catalog.pg_current_snapshot())::xid))
