-- All that rebuilds with `capture: trigger` need, once the table's owner has run
-- `bloomswap install`. The log of a filter called users is bloomswap_users_log.
--
--   psql -v role=bloomswap -v schema=public -v table=users -v log=bloomswap_users_log -f trigger.sql
\ir read.sql
GRANT SELECT, DELETE ON :"schema".:"log" TO :"role";
