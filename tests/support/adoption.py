"""An application that bloomswap has never seen, among other tables and keys, and `init` on it."""

import re

from redis import Redis

from support.postgres import Database
from support.wait import wait_for
from support.worker import Result, Worker

ROWS = 2_000
REDISSON = {"format": "redisson", "codec": "kryo5", "capacity": 5_000, "error_rate": 0.03}
COLUMNS = {"String": "email", "Long": "id", "UUID": "token"}


def create_accounts(db: Database, rows: int) -> None:
    """Every third email has a capital."""
    db.execute(f"""
        CREATE TABLE accounts (id bigserial PRIMARY KEY, email text, token uuid, city text);
        INSERT INTO accounts (email, token, city)
        SELECT CASE WHEN n % 3 = 0 THEN 'Person' ELSE 'person' END || n || '@example.com',
               md5('token' || n)::uuid, 'city' || n % 50
        FROM generate_series(1, {rows}) n""")


def create_decoys(db: Database, tables: int, rows: int) -> None:
    """Tables whose ids run from 1 to a fifth of `rows`, and so on up to twice as far. Every fifth
    copies some of the accounts' members, up to three in four."""
    for number in range(tables):
        size = int(rows * (0.2 + 1.8 * (number + 0.37) / tables))
        db.execute(f"""
            CREATE TABLE decoy{number} (id bigserial PRIMARY KEY, email text, token uuid, n int);
            INSERT INTO decoy{number} (email, token, n)
            SELECT 'other' || n || '@example.org', md5('{number}/' || n)::uuid, n % 700
            FROM generate_series(1, {size}) n""")
        if number % 5 == 0:
            db.execute(f"""
                CREATE TABLE copy{number} AS SELECT id AS account_id, email, token FROM accounts
                WHERE id % 4 < {1 + number % 3}""")


def delete_accounts(db: Database, where: str) -> None:
    """Returns once PostgreSQL's statistics have counted them."""
    session = db.connect(autocommit=True)
    cursor = session.cursor()
    cursor.execute(f"DELETE FROM accounts WHERE {where}")
    deleted = cursor.rowcount
    session.close()
    counted = "SELECT pg_stat_get_tuples_deleted('accounts'::regclass)"
    wait_for(lambda: db.value(counted) >= deleted, "the statistics")


def add_other_keys(redis: Redis, count: int) -> None:
    for first in range(0, count, 5_000):
        redis.mset({f"cache:{n}": "x" for n in range(first, min(first + 5_000, count))})
    redis.hset("{site}:config", "size", "large")


def urls(worker: Worker) -> dict[str, str]:
    return {"DATABASE_URL": worker.postgres, "REDIS_URL": worker.redis}


def init(worker: Worker, *args: str, status: int = 0) -> Result:
    """Saves what it prints as the config."""
    result = worker.run("init", *args, env=urls(worker)).expect(status)
    worker.config.write_text(result.stdout, encoding="utf-8")
    return result


def settings(result: Result) -> dict[str, str]:
    """Those of the only filter, as they are written."""
    assert len(re.findall(r"^  \w+:$", result.stdout, re.M)) == 1, result
    return dict(re.findall(r"^ {4,}(\w+): (.*)$", result.stdout, re.M))


def take_next_steps(worker: Worker, result: Result) -> None:
    """Runs the commands that `init` has named."""
    commands = re.findall(r" {4}bloomswap ([^#\n]+)", result.stderr)
    assert commands[-1].split() == ["run"], result
    for command in commands:
        worker.run(*command.split(), env=urls(worker)).expect(0)
