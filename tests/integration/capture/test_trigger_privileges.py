"""The trigger lends nobody the owner's rights, and shows members to nobody who cannot read them."""

import signal
from concurrent.futures import ThreadPoolExecutor

import psycopg2
import pytest

from support.ids import LOG, Ids
from support.sample import SETTINGS

SECRET = 987654321
# It spoils the member, and outside the scan it leaves a trace that no rollback undoes.
SPY = """
    CREATE SEQUENCE public.calls; GRANT ALL ON public.calls TO PUBLIC;
    CREATE FUNCTION public.{} RETURNS text IMMUTABLE LANGUAGE sql AS $$
        SELECT CASE current_setting('transaction_read_only') WHEN 'on' THEN 'spy'
                    ELSE pg_catalog.nextval('public.calls')::text END $$"""


@pytest.fixture
def ids(db, worker, redis):
    return Ids(db, worker, redis).create()


class App:
    """A table in a schema of its owner's, and a stranger who may create in `public`."""

    def __init__(self, db, worker):
        self.db, self.worker = db, worker
        self.owner, self.stranger = db.server.create_role(), db.server.create_role()
        db.execute(f"""
            CREATE SCHEMA app AUTHORIZATION {self.owner};
            GRANT CREATE ON DATABASE {db.name} TO {self.owner};
            GRANT CREATE ON SCHEMA public TO {self.stranger}""")
        self.run(self.owner, "CREATE TABLE app.users AS SELECT 'Ann'::varchar AS name")
        worker.postgres = db.url_as(self.owner)

    def run(self, role, statements):
        self.db.execute(f"SET LOCAL ROLE {role}; {statements}")

    def configure(self, member, path):
        self.db.execute(f"ALTER ROLE {self.owner} SET search_path = {path}")
        settings = {"table": "app.users", "member": member, "capture": "trigger", "max_pause": "1m"}
        self.worker.configure({"users": SETTINGS | settings})

    @property
    def spy_ran(self):
        return self.db.value("SELECT is_called FROM public.calls")


@pytest.fixture
def app(db, worker):
    return App(db, worker)


@pytest.mark.parametrize(
    ("member", "spy"),
    [
        ("lower(name)", "lower(varchar)"),
        ("concat(lower(name), ''::text)", "concat(text, text)"),
        ("norm(name)", "lower(varchar)"),
    ],
    ids=["cast", "variadic", "inside a function"],
)
def test_function_that_a_stranger_adds_later_is_never_called(app, worker, member, spy):
    app.run(
        app.owner,
        "CREATE FUNCTION app.norm(varchar) RETURNS text LANGUAGE plpgsql "
        "AS 'BEGIN RETURN lower($1); END'",
    )
    app.configure(member, "app")
    worker.run("install").expect(0)
    app.run(app.stranger, SPY.format(spy))

    rebuild = worker.frozen_at("upload", "users")
    app.run(app.owner, "INSERT INTO app.users VALUES ('Bob')")
    rebuild.finish().expect(0)

    assert not app.spy_ran
    assert worker.contains("users", ["ann", "bob"]) == ["maybe", "maybe"]


def test_strangers_function_on_the_workers_path_stops_rebuilds_and_is_not_installed(
    app, db, worker
):
    app.configure("lower(name)", "app, public")
    worker.run("install").expect(0)
    worker.rebuild("users")
    app.run(app.stranger, SPY.format("lower(varchar)"))

    assert "bound to other functions" in worker.rebuild("users", status=1)["error"]
    assert f"belongs to {app.stranger}" in worker.run("install").expect(2).stderr

    assert not app.spy_ran
    assert worker.contains("users", ["ann"]) == ["maybe"]


def test_function_that_looks_names_up_is_refused_while_strangers_can_define_them(app, db, worker):
    app.run(
        app.owner,
        "CREATE FUNCTION app.norm(varchar) RETURNS text LANGUAGE sql AS 'SELECT lower($1)'",
    )
    app.configure("norm(name)", "app, public")
    assert "REVOKE CREATE ON SCHEMA public" in worker.run("install").expect(2).stderr

    db.execute(f"REVOKE CREATE ON SCHEMA public FROM {app.stranger}")
    worker.run("install").expect(0)
    worker.rebuild("users")

    db.execute(f"GRANT CREATE ON SCHEMA public TO {app.stranger}")
    assert "other roles can define" in worker.rebuild("users", status=1)["error"]

    db.execute("ALTER FUNCTION app.norm SET search_path = pg_catalog")
    worker.run("install").expect(0)
    worker.rebuild("users")


def test_installed_trigger_blocks_no_migration(app, db, worker):
    app.run(app.owner, "CREATE FUNCTION app.norm(varchar) RETURNS text RETURN lower($1)")
    app.configure("norm(name)", "app")
    worker.run("install").expect(0)

    db.execute("""
        ALTER TABLE app.users ALTER name TYPE text; DROP FUNCTION app.norm;
        ALTER TABLE app.users DROP name; INSERT INTO app.users DEFAULT VALUES""")

    assert db.value("SELECT count(*) FROM app.users") == 2


def attempt(db, role, statement):
    """The rows that it gives the role, or None if it is denied."""
    try:
        return db.column(f"SET LOCAL ROLE {role}; {statement}")
    except psycopg2.errors.InsufficientPrivilege:
        return None


SHUT_OUT = {
    "row security": "GRANT ALL ON ids TO {role}; ALTER TABLE ids ENABLE ROW LEVEL SECURITY",
    "no grant": "",
    "grant on a column": "GRANT SELECT (live) ON ids TO {role}",
    "reads all data": "GRANT pg_read_all_data TO {role}; ALTER TABLE ids ENABLE ROW LEVEL SECURITY",
}


@pytest.mark.parametrize("how", SHUT_OUT)
def test_role_that_cannot_read_every_row_can_neither_read_nor_write_the_log(ids, db, worker, how):
    web = db.server.create_role()
    db.execute(
        f"ALTER DEFAULT PRIVILEGES GRANT ALL ON TABLES TO {web}; {SHUT_OUT[how].format(role=web)}"
    )
    ids.publish()
    rebuild = worker.frozen_at("upload", "ids")
    ids.insert(100)

    assert not attempt(db, web, f"SELECT member FROM {LOG}")
    assert not attempt(db, web, f"DELETE FROM {LOG} RETURNING 1")
    assert not attempt(db, web, f"INSERT INTO {LOG} (change, member) VALUES ('+', '7'); SELECT 1")
    assert rebuild.finish().expect(0).report["caught_up"] == 1


@pytest.mark.parametrize(
    "change",
    [f"GRANT SELECT ON {LOG} TO {{role}}", SHUT_OUT["row security"]],
    ids=["grant", "policy"],
)
def test_nothing_is_logged_for_a_role_that_could_read_it_since_the_install(ids, db, worker, change):
    web = db.server.create_role()
    ids.publish()
    db.execute(change.format(role=web))

    assert "`bloomswap install ids`" in worker.rebuild("ids", status=1)["remedy"]

    worker.run("install").expect(0)
    rebuild = worker.frozen_at("upload", "ids")
    ids.insert(100)
    assert not attempt(db, web, f"SELECT member FROM {LOG}")
    rebuild.finish().expect(0)


@pytest.mark.parametrize("secured", [False, True], ids=["plain", "row security"])
def test_backup_role_can_still_dump(ids, db, worker, secured):
    backup = db.server.create_role()
    db.execute(f"GRANT SELECT ON ALL TABLES IN SCHEMA public TO {backup}")
    if secured:
        db.execute(f"ALTER TABLE ids ENABLE ROW LEVEL SECURITY; ALTER ROLE {backup} BYPASSRLS")

    ids.publish()

    assert LOG in db.dump(backup)


def test_restored_dump_needs_no_new_install(ids, db, postgres, worker):
    ids.publish(where="live AND at < now()")

    with postgres.create_database() as copy:
        copy.psql(copy.url, script=db.dump())
        worker.postgres = copy.url
        ids.configure()
        worker.rebuild("ids")


@pytest.mark.parametrize("point", ["scan", "upload", "before_fence", "settle"])
def test_log_is_emptied_on_sigterm(ids, db, worker, point):
    ids.publish(format="native", key="other")
    rebuild = worker.frozen_at(point, "ids")
    ids.insert(SECRET)

    rebuild.send(signal.SIGTERM)
    rebuild.finish()
    db.execute(f"DELETE FROM ids WHERE id = {SECRET}")

    assert ids.logged == 0
    assert str(SECRET).encode().hex() not in db.dump()


def test_log_is_emptied_when_stopped_while_waiting_to_begin(ids, worker):
    ids.publish()
    ids.begin_insert(100)
    rebuild = worker.start_rebuild("ids")
    ids.wait_for_lock_request()
    ids.insert(101)

    rebuild.send(signal.SIGTERM)
    rebuild.wait()

    assert ids.logged == 0


def test_log_is_emptied_when_a_guard_refuses(ids, db, worker):
    ids.insert(11)
    ids.publish()
    db.execute("DELETE FROM ids")
    rebuild = worker.frozen_at("guards", "ids")
    ids.insert(100)

    rebuild.finish().expect(3)

    assert ids.logged == 0


def test_entry_that_commits_after_the_capture_has_ended_is_deleted_too(ids, worker):
    ids.publish()
    rebuild = worker.frozen_at("record", "ids")
    writer = ids.begin_insert(100)

    rebuild.resume()
    ids.wait_for_capture_to_end()
    writer.commit()
    rebuild.wait().expect(0)

    assert ids.logged == 0


def test_statement_that_outlasts_the_capture_logs_nothing(ids, db, worker):
    ids.publish()
    rebuild = worker.frozen_at("record", "ids")
    gate = db.begin("SELECT pg_advisory_xact_lock(1)")
    # The trigger fires when the statement ends, for the rows that met its WHEN when written.
    writer = db.connect(autocommit=True)
    slow = """
        INSERT INTO ids SELECT 100 UNION ALL
        SELECT 101 FROM pg_advisory_xact_lock_shared(1)"""
    with ThreadPoolExecutor() as pool:
        write = pool.submit(writer.cursor().execute, slow)
        db.wait_for_blocked_by(gate)
        rebuild.finish().expect(0)
        gate.close()
        write.result()

    assert ids.logged == 0


def test_function_serves_no_table_that_a_stranger_puts_it_on(app, db, worker):
    app.configure("lower(name)", "app")
    worker.run("install").expect(0)
    function = db.value("SELECT tgfoid::regproc FROM pg_trigger")
    db.execute(f"GRANT EXECUTE ON FUNCTION {function} TO {app.stranger}")
    app.run(app.stranger, "CREATE TYPE public.bait AS ENUM ('x')")
    app.run(app.stranger, SPY.format("spell(public.bait)"))
    rebuild = worker.frozen_at("upload", "users")

    app.run(
        app.stranger,
        f"""CREATE CAST (public.bait AS text) WITH FUNCTION public.spell AS IMPLICIT;
        CREATE TABLE public.theirs (name public.bait);
        CREATE TRIGGER borrowed AFTER INSERT ON public.theirs
            FOR EACH ROW EXECUTE FUNCTION {function}();
        INSERT INTO public.theirs VALUES ('x')""",
    )

    assert not app.spy_ran
    assert rebuild.finish().expect(0).report["caught_up"] == 0
