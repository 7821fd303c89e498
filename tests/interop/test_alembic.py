"""What `install --print` and `uninstall --print` print, as a migration of the real Alembic."""

import pytest
from alembic import command
from alembic.config import Config
from sqlalchemy import BigInteger, Boolean, Column, DateTime, MetaData, Table, func, true

from support.ids import HOME, Ids

ENV = """
from alembic import context
from sqlalchemy import create_engine, pool

options = dict(context.config.attributes)
with create_engine(options.pop("url"), poolclass=pool.NullPool).connect() as connection:
    context.configure(connection=connection, **options)
    with context.begin_transaction():
        context.run_migrations()
"""
MIGRATION = """
from alembic import op

revision = "capture"
down_revision = None

def upgrade():
    op.execute({install!r})

def downgrade():
    op.execute({uninstall!r})
"""
OBJECTS = """
    SELECT 'schema ' || nspname FROM pg_namespace WHERE nspname ~ '^bloomswap'
    UNION ALL SELECT 'relation ' || relname FROM pg_class WHERE relname ~ '^bloomswap'
    UNION ALL SELECT 'function ' || proname FROM pg_proc WHERE proname ~ '^bloomswap'
    UNION ALL SELECT 'trigger ' || tgname FROM pg_trigger WHERE NOT tgisinternal"""


class Project:
    """An application's models, and one migration that installs the trigger."""

    def __init__(self, directory, db, worker):
        models = MetaData()
        Table(
            "ids",
            models,
            Column("id", BigInteger),
            Column("live", Boolean, server_default=true()),
            Column("at", DateTime(timezone=True), server_default=func.now()),
        )
        scripts = {
            name: worker.run(name, "--print").expect(0).stdout for name in ("install", "uninstall")
        }
        (directory / "versions").mkdir(parents=True)
        (directory / "env.py").write_text(ENV)
        (directory / "versions/capture.py").write_text(MIGRATION.format(**scripts))
        self.config = Config(attributes={"url": db.url, "target_metadata": models})
        self.config.set_main_option("script_location", str(directory))

    def drift(self, **options):
        """What `revision --autogenerate` would change, with these options in env.py."""
        changes = []

        def collect(_context, _revision, scripts):
            changes.extend(scripts.pop().upgrade_ops.as_diffs())

        self.config.attributes.update(options, process_revision_directives=collect)
        command.revision(self.config, autogenerate=True)
        return changes


@pytest.fixture
def ids(db, worker, redis):
    return Ids(db, worker, redis).create()


@pytest.fixture
def project(tmp_path, ids, db, worker):
    project = Project(tmp_path / "migrations", db, worker)
    command.upgrade(project.config, "head")
    return project


def test_migration_installs_a_trigger_that_captures(project, ids, worker):
    worker.run("check").expect(0)

    rebuild = worker.frozen_at("upload", "ids")
    ids.insert(100)

    assert rebuild.finish().expect(0).report["caught_up"] == 1
    assert ids.missing() == []


def test_autogenerate_finds_no_drift(project, db):
    assert project.drift() == []

    db.execute("CREATE TABLE stray ()")
    assert [(change, table.name) for change, table in project.drift()] == [
        ("remove_table", "stray")
    ]


@pytest.mark.filterwarnings("ignore:Did not recognize type .xid8.")
def test_autogenerate_over_all_schemas_must_leave_ours_out(project):
    def include_name(name, kind, _parents):
        return not (kind == "schema" and name and name.startswith("bloomswap_"))

    drift = project.drift(include_schemas=True)
    assert [table.schema for change, table in drift if change == "remove_table"] == [HOME]
    assert project.drift(include_schemas=True, include_name=include_name) == []


def test_downgrade_leaves_nothing(project, db, worker):
    worker.rebuild("ids")
    assert db.column(OBJECTS) != []

    command.downgrade(project.config, "base")

    assert db.column(OBJECTS) == []
