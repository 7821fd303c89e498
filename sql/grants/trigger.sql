-- All that rebuilds with `capture: trigger` need, once the table's owner has run
-- `bloomswap install`. The log of a filter called users is bloomswap_users_log.
--
--   psql -v role=bloomswap -v schema=public -v table=users -v log=bloomswap_users_log -f trigger.sql
\ir read.sql
-- The log lies beside the trigger's function, in a schema of its own.
SELECT format('GRANT SELECT, DELETE ON %1$s.%2$I TO %3$I; GRANT UPDATE ON SEQUENCE %1$s.%4$I TO %3$I',
              pronamespace::regnamespace, :'log', :'role', proname || '_switch') AS grants
FROM pg_trigger JOIN pg_proc ON pg_proc.oid = tgfoid
WHERE tgrelid = format('%I.%I', :'schema', :'table')::regclass AND proname || '_log' = :'log'
\gset
:grants;
