"""Binding prints `member` and `where` and parses them again. That must change no expression."""

import pytest

SCHEMA = """
    CREATE EXTENSION citext;
    CREATE DOMAIN label AS varchar(20) CHECK (VALUE <> '');
    CREATE TYPE mood AS ENUM ('good', 'bad');
    CREATE TYPE pair AS (a int, b text);
    CREATE TABLE pending AS SELECT
        n AS id, ('Üser ' || n)::varchar(20) AS name, ('L' || n)::label AS "the Label",
        ('Mail' || n || '@X.org')::citext AS email, (enum_range(NULL::mood))[n % 2 + 1] AS mood,
        ARRAY['t' || n, 'u' || n]::varchar[] AS tags, (n, 'p' || n)::pair AS pair,
        jsonb_build_object('k', 'j' || n) AS doc, int4range(n, n + 5) AS span,
        date '2024-01-01' + n AS day, ('10.0.0.' || n)::inet AS ip, n::smallint AS small
    FROM generate_series(1, 12) AS n;
    CREATE TABLE things (LIKE pending);
    CREATE FUNCTION same(text) RETURNS text IMMUTABLE LANGUAGE sql AS 'SELECT $1';
    CREATE FUNCTION of_row(things) RETURNS text IMMUTABLE LANGUAGE sql AS 'SELECT $1.name';
    CREATE FUNCTION joined(a text, b text DEFAULT '!') RETURNS text IMMUTABLE RETURN a || b"""
EXPRESSIONS = [
    ("same(name)", "id BETWEEN 2 AND 9 AND id <> 4 AND NOT (id = 5 OR id = 6)"),
    ("of_row(things)", "name IN ('Üser 1', 'Üser 2', name || 'x')"),
    ("md5(things::text)", "(id, small) > (3, 3)"),
    ('lower("the Label" COLLATE "C")', "\"the Label\" LIKE 'L1%' ESCAPE '!'"),
    ("split_part(email, '@', 1)", "email ~ '^mail1' AND email IS NOT NULL"),
    ("joined(b => name, a => 'x') || joined(name)", "mood = ANY ('{good}')"),
    ("coalesce(nullif(name, ''), \"the Label\", 'none')", "'t3' = ANY (tags) OR tags && '{u4}'"),
    ("unnest(tags[1:2])", "(pair).a % 2 = 0 AND pair IS NOT NULL"),
    ("doc ->> 'k'", "doc ? 'k' AND doc @> '{}' AND span @> 7"),
    ("trim(both 'Ü' from name) || substring(name from 2 for 2)", "name SIMILAR TO '%(1|2)'"),
    ("-id + 2 * small - (-1)", "ip << '10.0.0.0/29' AND day - 1 > '2024-01-02'"),
    ("greatest(id, small, 3::bigint)", "(id > 3) IS NOT FALSE AND id NOT IN (7, 8)"),
    ("CASE mood WHEN 'good' THEN name ELSE 'it''s \\ 100%' END", "extract(day FROM day) > 4"),
    ("format('%s:%2$s', id, host(ip))", "name::char(6) <> 'Üser 1' AND id::numeric(3, 1) > 2.5"),
    ("(regexp_match(name, '(\\d+)$'))[1]", "position('1' in name) > 0 /* a comment */"),
]


@pytest.mark.parametrize("half", [0, 1])
def test_bound_expression_gives_what_the_written_one_does(db, worker, half):
    db.execute(SCHEMA)
    common = {"table": "things", "capture": "trigger", "max_pause": "1m", "error_rate": 1e-9}
    filters = {
        f"f{index}": common | {"member": member, "where": where}
        for index, (member, where) in enumerate(EXPRESSIONS[half::2])
    }
    worker.configure(filters)
    worker.run("install").expect(0)

    rebuilds = [worker.frozen_at("upload", name) for name in filters]
    db.execute("INSERT INTO things TABLE pending")

    for (name, source), rebuild in zip(filters.items(), rebuilds, strict=True):
        report = rebuild.finish().expect(0).report
        query = f"SELECT {source['member']} FROM things WHERE {source['where']}"
        members = set(db.psql(db.url, script=query))
        assert report["caught_up"] >= len(members) > 0, query
        assert set(worker.contains(name, members)) == {"maybe"}, query
