-- For text, twice as fast as an array. The count shows whether a member holds the separator.
SELECT string_agg(coalesce({value}, '{null_mark}'), chr(1)), count(*)
-- include: range.sql
