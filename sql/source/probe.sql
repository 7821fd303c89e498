-- Takes the locks, checks the privileges and tells the member's type, without reading a row.
-- It gives up within a second, and is tried again, because an index build on any table would wait
-- for its snapshot, and a migration for the locks that it already has.
SET LOCAL lock_timeout = 800;
{lock}
-- include: mark_worker.sql
SELECT {member} FROM {from} WHERE {where} LIMIT 0;
SET LOCAL lock_timeout TO DEFAULT
