-- Whether the log, whose row in pg_class is l, has the shape that trigger_install.sql gave it.
                (l.relchecks = 0 AND NOT l.relhastriggers AND NOT l.relhasrules
                 AND ARRAY(SELECT attname::text FROM pg_catalog.pg_attribute
                           WHERE attrelid = l.oid AND attnum > 0 ORDER BY attnum)
                     OPERATOR(pg_catalog.=) '{xid,change,member}')
