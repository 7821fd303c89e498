DO $$ BEGIN CREATE ROLE old_worker LOGIN; EXCEPTION WHEN duplicate_object THEN END $$;
CREATE TABLE users AS
    SELECT n::bigint AS id, ('User' || n)::varchar AS name, true AS active
    FROM generate_series(1, 100) AS n;
GRANT SELECT ON users TO old_worker;
