-- The table behind `make demo`: a million users.
CREATE TABLE users (
    id    bigint NOT NULL,
    email text GENERATED ALWAYS AS ('user' || id::text || '@example.com') STORED
);

INSERT INTO users SELECT generate_series(1, 1000000);

ANALYZE users;
