-- All that any capture but `trigger` needs:
--
--   psql -v role=bloomswap -v schema=public -v table=users -f read.sql
--
-- For a `query`, grant the same on each table that it reads. A grant on single columns works too,
-- with a slower scan. A table under row-level security needs ALTER ROLE ... BYPASSRLS.
GRANT USAGE ON SCHEMA :"schema" TO :"role";
GRANT SELECT ON :"schema".:"table" TO :"role";
