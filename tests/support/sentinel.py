"""A throw-away Redis primary and replica, watched by a Sentinel."""

from contextlib import ExitStack
from ctypes import c_char_p
from typing import Any

from redis import ResponseError

from support.redis_server import RedisServer
from support.wait import wait_for

MASTER = "filters"

# In milliseconds. With its usual periods a Sentinel takes seconds over a failover, and after a
# stall of two seconds it does nothing for thirty.
PERIODS = {"info-period": 100, "ping-period": 100, "tilt-trigger": 600_000}


class Sentinel(RedisServer):
    def __init__(self, primary: RedisServer, password: str | None = None) -> None:
        super().__init__({"requirepass": password} if password else {})
        self.url = f"redis://127.0.0.1:{self.port}"
        lines = [
            f"port {self.port}",
            "bind 127.0.0.1",
            f"sentinel monitor {MASTER} 127.0.0.1 {primary.port} 1",
            # A loaded machine must not cause a failover that no test asked for.
            f"sentinel down-after-milliseconds {MASTER} 120000",
            f"requirepass {password}" if password else "",
        ]
        self._config = self.write("sentinel.conf", "\n".join(lines) + "\n")

    def command(self) -> list[str]:
        return [self.binary, str(self._config), "--sentinel"]

    def start(self) -> None:
        super().start()
        self.ask("DEBUG", *(word for period in PERIODS.items() for word in period))

    def ask(self, *arguments: str | int) -> Any:
        return self.client.execute_command(b"sentinel", *arguments)


class SentinelGroup:
    """A context manager. `primary` and `replica` change places in a failover."""

    primary: RedisServer
    replica: RedisServer
    sentinel: Sentinel

    def __init__(self, sentinel_password: str | None = None) -> None:
        self._password = sentinel_password
        self._stack = ExitStack()

    @property
    def config(self) -> dict[str, Any]:
        """What the config file says under `redis`."""
        return {"sentinel": {"master": MASTER, "urls": [self.sentinel.url]}}

    @property
    def client_fields(self) -> dict[str, Any]:
        """The same as fields of bloomswap_options."""
        urls = (c_char_p * 1)(self.sentinel.url.encode())
        return {"sentinel_master": MASTER.encode(), "sentinel_urls": urls, "sentinel_count": 1}

    def fail_over(self, crash: bool) -> None:
        """Promotes the replica. Until `demote`, the old primary is dead or thinks itself one."""
        if crash:
            self.primary.kill()
        try:
            wait_for(self._press_for_failover, "the failover to end")
        except TimeoutError as error:
            raise TimeoutError(f"{error}\n{self.sentinel.log.read_text()[-3000:]}") from None
        self.replica.rejoin()
        self.primary, self.replica = self.replica, self.primary

    def demote(self) -> None:
        """Does at once what Sentinel does to the old primary after some seconds."""
        if not self.replica.running:
            self.replica.start()
        self.replica.follow(self.primary)
        self.replica.client.client_kill_filter(_type="normal", skipme=True)

    def _press_for_failover(self) -> bool:
        """Sentinel refuses, or gives up half-way, when it has no recent word from the replica."""
        master = self.sentinel.client.execute_command("SENTINEL MASTER", MASTER)
        if "failover" in master["flags"]:
            return False
        if master["port"] == self.replica.port:
            return True
        # It goes by what it last heard, and would promote a server that it saw as a primary.
        replicas = self.sentinel.client.sentinel_slaves(MASTER)
        if any(replica["role-reported"] == "slave" for replica in replicas):
            try:
                self.sentinel.ask("FAILOVER", MASTER)
            except ResponseError as error:
                if "NOGOODSLAVE" not in str(error):
                    raise
        return False

    def __enter__(self) -> "SentinelGroup":
        with ExitStack() as stack:
            self.primary = stack.enter_context(RedisServer())
            self.replica = stack.enter_context(RedisServer())
            self.replica.follow(self.primary)
            self.sentinel = stack.enter_context(Sentinel(self.primary, self._password))
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()
