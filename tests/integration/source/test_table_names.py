"""`table` means what it means in SQL, and failing that its exact case."""

import pytest

TABLES = {
    "User": '"User"',
    "app.Order": 'app."Order"',
    "Shop.Item": '"Shop"."Item"',
    '"Shop".Cart': '"Shop"."Cart"',
    "Shop.PRICES": '"Shop".prices',
    "Twin": "twin",
    '"Twin"': '"Twin"',
    "app.Twin": "app.twin",
}


def test_each_name_finds_its_own_table(db, worker):
    db.execute('CREATE SCHEMA app; CREATE SCHEMA "Shop"; CREATE TABLE app."Twin" (m text)')
    for table in TABLES.values():
        db.execute(f"CREATE TABLE {table} AS SELECT %s::text AS m", [table])
    common = {"member": "m", "error_rate": 1e-9}
    worker.configure({name: common | {"table": name} for name in TABLES})

    worker.run("run", "--rebuild-all").expect(0)

    for name, table in TABLES.items():
        assert worker.contains(name, [table]) == ["maybe"], name


def test_trigger_goes_on_the_same_table_and_comes_off_it(db, worker, client):
    db.execute('CREATE TABLE "User" ("userName" text)')
    settings = {"table": "User", "member": "userName", "capture": "trigger", "max_pause": "1m"}
    worker.configure({"users": settings})
    worker.run("install").expect(0)

    rebuild = worker.frozen_at("upload", "users")
    db.insert('"User"', ["ann"])

    assert rebuild.finish().expect(0).report["caught_up"] == 1
    assert client.holds(["ann"])
    worker.run("uninstall").expect(0)
    assert db.value("SELECT count(*) FROM pg_trigger") == 0


@pytest.mark.parametrize(
    ("table", "status", "cause"),
    [("users.", 2, "it ends in a dot"), ("my users", 1, "table my users does not exist")],
)
def test_text_that_is_no_name_is_named_in_the_error(worker, table, status, cause):
    worker.configure({"users": {"table": table, "member": "name"}})

    assert cause in worker.run("check").expect(status).stderr
