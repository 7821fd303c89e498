"""What a test can see of the worker's keys in Redis."""

from redis import Redis


def helper_keys(redis: Redis, role: str) -> list[bytes]:
    """Every filter's and shard's keys of one role: state, lease, journal or shadow."""
    return sorted(redis.scan_iter(f"bloomswap:*:{role}*", count=1000))


def transient_keys(redis: Redis) -> list[bytes]:
    """The helper keys that must not outlast a rebuild: all but the state."""
    keys = redis.scan_iter("bloomswap:*", count=1000)
    return sorted(key for key in keys if not key.endswith(b":state"))


class HashDump(bytes):
    """The DUMP of a hash, which compares by its fields. Even a read can change their order."""

    fields: dict[bytes, bytes]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, HashDump) and self.fields == other.fields

    def __ne__(self, other: object) -> bool:
        return not self == other


def dump(redis: Redis, key: bytes) -> bytes:
    if redis.type(key) != b"hash":
        return redis.dump(key)
    payload = HashDump(redis.dump(key) or b"")
    payload.fields = redis.hgetall(key)
    return payload


def dump_all(redis: Redis) -> dict[bytes, bytes]:
    """Each key's value, to compare with a later one or to RESTORE."""
    return {key: dump(redis, key) for key in redis.scan_iter(count=1000)}


def set_state(redis: Redis, **fields: int | bytes) -> None:
    """Edits the only filter's state."""
    (key,) = helper_keys(redis, "state")
    redis.hset(key, mapping=fields)
