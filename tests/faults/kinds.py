"""The faults. Each is one function and one row of KINDS."""

import random
import signal
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass

import psycopg2
from redis import Redis

from faults.trial import FORMATS, NAME, Plan, Trial
from support.keys import transient_keys
from support.proxy import Proxy
from support.redis_server import RedisServer
from support.wait import wait_for

STOPS = (
    *("lease", "capture", "scan", "guards", "upload", "mid_upload"),
    *("catch_up", "swap", "swap_script", "settle", "record"),
)
IMPATIENT_REDIS = {"timeout": "200ms", "retry": "300ms"}


def kill(trial: Trial) -> None:
    with trial.under_writers():
        trial.freeze()
        trial.rebuild.send(signal.SIGKILL)
        trial.finish()


def stop_past_lease(trial: Trial) -> None:
    def lease_is_free() -> bool:
        return not any(transient_keys(server.client) for server in trial.site.primaries())

    with trial.under_writers():
        trial.freeze(lease="700ms")
        wait_for(lease_is_free, "the lease to end")
        trial.configure()
        trial.worker.rebuild(NAME)
        # The sleeper's filter lacks these, and so would the live one if it could still swap.
        trial.traffic.wait_for_writes(3)
        trial.finish()


def cut_at(trial: Trial, proxy: Proxy) -> None:
    """For a moment, or for good as far as this rebuild is concerned."""
    with trial.under_writers():
        trial.freeze(redis=IMPATIENT_REDIS)
        proxy.cut(refuse=True)
        trial.run_for(trial.rng.choice([0, 0.05, 1]))
        proxy.restore()
        trial.finish()


def redis_cut(trial: Trial) -> None:
    cut_at(trial, trial.route_redis_through_proxy())


def postgres_cut(trial: Trial) -> None:
    cut_at(trial, trial.route_postgres_through_proxy())


def redis_silent(trial: Trial) -> None:
    proxy = trial.route_redis_through_proxy()
    with trial.under_writers():
        trial.freeze(redis=IMPATIENT_REDIS)
        proxy.silence()
        if trial.rng.random() < 0.5:
            trial.finish()
        trial.run_for(0.3)
        proxy.restore()
        trial.finish()


def postgres_silent(trial: Trial) -> None:
    proxy = trial.route_postgres_through_proxy()
    for_good = trial.rng.random() < 0.5
    with trial.under_writers():
        trial.freeze(timeout="1500ms" if for_good else "1m")
        proxy.silence()
        if for_good:
            trial.finish()
        trial.run_for(0.3)
        proxy.restore()
        trial.finish()


def lost_swap_reply(trial: Trial) -> None:
    proxy = trial.route_redis_through_proxy()
    with trial.under_writers():
        trial.freeze("swap", redis={"retry": "200ms"})
        proxy.drop_reply_to(b"RENAME", refuse=trial.rng.random() < 0.5)
        trial.finish()
        proxy.restore()
        assert proxy.dropped_replies == 1


def squeeze(redis: Redis, policy: str, count: int) -> None:
    """Lowers maxmemory until Redis has evicted `count` keys, or all that the policy allows."""

    def evicted() -> int:
        return int(redis.info("stats")["evicted_keys"])

    before = evicted()
    redis.config_set("maxmemory-policy", policy)
    used = redis.info("memory")["used_memory"]
    for margin in (256 << step for step in range(24)):
        limit = redis.pipeline(transaction=False)
        limit.config_set("maxmemory", max(1, used - margin)).ping().config_set("maxmemory", 0)
        limit.execute()
        if evicted() >= before + count:
            break
    assert evicted() > before


def evict_volatile(trial: Trial) -> None:
    with trial.under_writers():
        trial.freeze()
        squeeze(trial.servers.redis.client, "volatile-lru", trial.rng.randint(1, 3))
        trial.traffic.wait_for_attempts(3)
        trial.finish()


def evict_any(trial: Trial) -> None:
    redis = trial.servers.redis.client
    with trial.under_writers():
        trial.freeze()
        # A native filter says "unavailable". The others' clients take a missing key for empty.
        if trial.plan.format != "native":
            trial.excuse_all_but([])
        squeeze(redis, "allkeys-lru", trial.rng.randint(1, 3))
        trial.traffic.wait_for_attempts(3)
        trial.finish()


def out_of_memory(trial: Trial) -> None:
    redis = trial.servers.redis.client
    with trial.under_writers():
        trial.freeze()
        redis.config_set("maxmemory", 1)
        trial.run_for(trial.rng.choice([0.01, 1]))
        redis.config_set("maxmemory", 0)
        trial.finish()


def slot_migration(trial: Trial) -> None:
    with trial.under_writers():
        trial.freeze()
        migration = trial.servers.cluster.begin_migration(NAME)
        for key in migration.remaining():
            if trial.rng.random() < 0.5:
                migration.move(key)
        trial.run_for(trial.rng.uniform(0, 0.15))
        migration.finish()
        trial.finish()


def freeze_for_failover(trial: Trial, primary: RedisServer, replica: RedisServer) -> None:
    """Half of the replicas miss the last writes: some adds, and perhaps steps of the rebuild."""
    phase = trial.plan.phase
    lagging = trial.rng.random() < 0.5
    # An upload would wait for the replica.
    misses_steps = lagging and phase not in STOPS[: STOPS.index("swap")]
    if misses_steps:
        trial.freeze("catch_up", phase)
    else:
        trial.freeze()
    replicated = list(trial.traffic.members)
    replica.catch_up(primary)
    trial.excuse_all_but(replicated)
    if lagging:
        replica.fall_behind()
        trial.traffic.wait_for_writes(3)
    if misses_steps:
        trial.rebuild.resume().wait_stopped(phase)


def cluster_failover(trial: Trial) -> None:
    cluster = trial.servers.cluster
    with trial.under_writers():
        primary = cluster.owner(NAME)
        freeze_for_failover(trial, primary, cluster.replica_of[primary])
        if trial.rng.random() < 0.5:
            trial.rebuild.resume()
        cluster.fail_over(primary, crash=trial.rng.random() < 0.5)
        trial.finish()


def sentinel_failover(trial: Trial) -> None:
    group = trial.servers.group
    with trial.under_writers():
        freeze_for_failover(trial, group.primary, group.replica)
        if trial.rng.random() < 0.5:
            trial.rebuild.resume()
        group.fail_over(crash=trial.rng.random() < 0.5)
        trial.run_for(0.1)
        group.demote()
        trial.finish()


def postgres_restart(trial: Trial) -> None:
    postgres = trial.servers.postgres
    with trial.under_writers():
        trial.freeze()
        trial.rng.choice([postgres.stop, postgres.kill])()
        trial.run_for(trial.rng.choice([0, 0.05]))
        postgres.start()
        trial.db.reconnect()
        trial.finish()


def recovery_conflict(trial: Trial) -> None:
    standby = trial.servers.standby
    replica = standby.url(trial.db.name)
    waiter = "SELECT pid FROM pg_locks WHERE locktype = 'advisory' AND NOT granted"

    def scan_is_cancelled(pid: int) -> bool:
        trial.db.execute("UPDATE churn SET n = n + 1")
        trial.db.execute("VACUUM churn")
        return bool(standby.execute(waiter) != pid)

    with trial.under_writers(where="public.gate(id)"):
        standby.catch_up()
        trial.configure(replica=replica)
        with closing(psycopg2.connect(replica)) as gate:
            gate.autocommit = True
            gate.cursor().execute("SELECT pg_advisory_lock(1)")
            trial.rebuild = trial.worker.start_rebuild(NAME)
            pid = wait_for(lambda: standby.execute(waiter), "the scan to reach the standby")
            trial.traffic.wait_for_writes(3)
            wait_for(lambda: scan_is_cancelled(pid), "a recovery conflict")
        trial.finish()


MIGRATIONS = (
    "CREATE INDEX CONCURRENTLY migrated ON {table} ({column})",
    "REINDEX INDEX CONCURRENTLY migrated",
    "DROP INDEX CONCURRENTLY migrated",
    "ALTER TABLE {table} ADD migrated int",
    "ALTER TABLE {table} DROP migrated",
    "VACUUM FULL {table}",
)


def migration(trial: Trial) -> None:
    """A statement that waited for the frozen worker would wait for good, and so time out. Only a
    fence may hold one up, and PostgreSQL takes that down after `max_pause`."""
    with trial.under_writers(), closing(trial.db.connect(autocommit=True)) as session:
        trial.freeze(trial.plan.phase)
        cursor = session.cursor()
        cursor.execute("SET lock_timeout = '5s'")
        for table, column in (("churn", "n"), ("members", "id")):
            for statement in MIGRATIONS:
                cursor.execute(statement.format(table=table, column=column))
        trial.finish()
        # A trigger cannot vouch for a table that was altered under it.
        assert trial.result.status == 0 or "was altered" in trial.result.report["error"]


@dataclass
class Kind:
    inject: Callable[[Trial], None]
    sites: tuple[str, ...] = ("single",)
    phases: tuple[str, ...] = STOPS


ANYWHERE = ("single", "cluster", "sentinel")
LEASED = STOPS[1:]

KINDS = {
    kind.inject.__name__: kind
    for kind in (
        Kind(kill, ANYWHERE),
        Kind(stop_past_lease, ANYWHERE, LEASED),
        Kind(redis_cut),
        Kind(redis_silent),
        Kind(postgres_cut, phases=LEASED),
        Kind(postgres_silent, phases=LEASED),
        Kind(lost_swap_reply, phases=("swap",)),
        Kind(evict_volatile, phases=LEASED),
        Kind(evict_any),
        Kind(out_of_memory),
        Kind(slot_migration, ("cluster",)),
        Kind(cluster_failover, ("cluster",)),
        Kind(sentinel_failover, ("sentinel",)),
        Kind(postgres_restart),
        Kind(migration),
        Kind(recovery_conflict, phases=("scan",)),
    )
}

# Native comes up more often: its writers, which start no program, are many times faster.
SETUPS = [(format, capture) for format in FORMATS for capture in ("trigger", "column", "sources")]
SETUPS += [("native", "journal")] * 4 + [("native", "trigger")] * 2
# The last of so many rounds is under `monitor`, and strikes mostly while that is open.
ROUNDS = 4


def draw_plan(seed: int, number: int) -> Plan:
    """The kinds take turns. The rest depends on the seed and the number alone."""
    rng = random.Random(f"{seed}/{number}")
    name, kind = list(KINDS.items())[number % len(KINDS)]
    format, capture = rng.choice(SETUPS)
    if kind.inject is recovery_conflict and capture == "sources":
        capture = "column"  # its standby is that of one source
    site, phase = rng.choice(kind.sites), rng.choice(kind.phases)
    if number // len(KINDS) % ROUNDS == ROUNDS - 1:
        format, capture = rng.choice([name for name in FORMATS if name != "native"]), "monitor"
        if "swap_script" in kind.phases:
            phase = rng.choice(["monitoring", "monitoring", "swap_script", phase])
    return Plan(name, site, format, capture, phase, seed=f"{seed}/{number}/trial")
