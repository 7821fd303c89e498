-- Now, in seconds; or later, if the clock upstream is ahead of this one.
SELECT extract(epoch FROM greatest(pg_catalog.clock_timestamp(), {clock}))
