-- Without NOWAIT, an ALTER queued behind the first connection would hold this one for ever.
LOCK TABLE {from} IN ACCESS SHARE MODE NOWAIT;
SET TRANSACTION SNAPSHOT {'snapshot'};
-- include: mark_worker.sql
