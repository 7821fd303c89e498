SELECT array_agg({value}), count(*)
-- include: range.sql
