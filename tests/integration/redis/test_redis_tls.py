"""TLS to Redis, under a private authority."""

import socket
import ssl

import pytest

from support.certificates import Authority
from support.ids import Ids
from support.native import Answer, Client
from support.redis_server import RedisServer
from support.sample import names
from support.wait import PATIENCE

NAME = "cache.test"


@pytest.fixture(scope="module")
def authority(tmp_path_factory):
    return Authority(tmp_path_factory.mktemp("tls") / "authority")


def tls_server(authority, settings=None):
    """Its certificate holds a name and no address."""
    server = RedisServer(settings)
    certificate, key, trusted = authority.equip(server, f"DNS:{NAME}", "DNS:localhost")
    server.settings |= {
        "tls-port": str(server.new_port()),
        "tls-cert-file": certificate,
        "tls-key-file": key,
        "tls-ca-cert-file": trusted,
    }
    return server


@pytest.fixture(scope="module")
def shared_server(authority):
    with tls_server(authority) as server:
        yield server


@pytest.fixture
def server(shared_server):
    shared_server.reset()
    shared_server.client.config_set("tls-auth-clients", "no")
    return shared_server


def url(server, host="localhost"):
    return f"rediss://{host}:{server.settings['tls-port']}"


@pytest.fixture
def attempt(users, worker):
    """Rebuilds over TLS, and returns the result."""

    def attempt(address, **tls):
        settings = {name: str(value) for name, value in tls.items()}
        worker.redis = {"url": address, "retry": "0s", "tls": settings or True}
        users.configure(capacity=500_000)
        return worker.run("--rebuild", "users")

    users.insert(1, 100)
    return attempt


def test_worker_and_library_trust_a_private_authority(server, authority, attempt):
    attempt(url(server), ca_file=authority.certificate).expect(0)

    with Client(url(server), "users", tls_ca_file=bytes(authority.certificate)) as client:
        assert client.holds(names(1, 100))
        assert client.contains("user101") == Answer.ABSENT
    with Client(url(server), "users") as client:
        assert client.contains("user101") == Answer.UNAVAILABLE
        assert "not trusted" in client.error


def test_other_authority_is_refused_unless_insecure(server, attempt, tmp_path):
    other = Authority(tmp_path / "other")

    assert "not trusted" in str(attempt(url(server), ca_file=other.certificate).expect(1))
    assert "not trusted" in str(attempt(url(server)).expect(1))
    assert server.client.dbsize() == 0
    attempt(url(server), insecure=True).expect(0)


def test_self_signed_chain_names_both_ways_out(server, attempt):
    error = attempt(url(server)).expect(1).stderr

    assert "signed certificate in certificate chain" in error
    assert "`ca_file`" in error
    assert "`tls.insecure`" in error


def test_url_of_another_client_says_what_to_trust(server, authority, attempt):
    assert "not trusted" in str(attempt(f"{url(server)}?ssl_cert_reqs=required").expect(1))
    attempt(f"{url(server)}?ssl_ca_certs={authority.certificate}").expect(0)

    with Client(f"{url(server)}?ssl_cert_reqs=none", "users") as client:
        assert client.holds(names(1, 100))


def test_host_name_is_checked(server, authority, attempt):
    by_address = url(server, "127.0.0.1")
    trust = {"ca_file": authority.certificate}

    assert "IP address mismatch" in str(attempt(by_address, **trust).expect(1))
    assert "name mismatch" in str(attempt(url(server), server_name="x.test", **trust).expect(1))
    attempt(by_address, server_name=NAME, **trust).expect(0)


def test_client_certificate_is_presented(server, authority, attempt):
    server.client.config_set("tls-auth-clients", "yes")
    identity = authority.issue("worker")
    trust = {"ca_file": authority.certificate}

    assert "`cert_file`" in str(attempt(url(server), **trust).expect(1))
    attempt(url(server), cert_file=identity.certificate, key_file=identity.key, **trust).expect(0)


@pytest.mark.parametrize(
    ("minimum", "offered", "status"),
    [
        ("TLSv1.3", "TLSv1.2", 1),
        ("TLSv1.3", "TLSv1.3", 0),
        ("None", "TLSv1.2", 0),
        ("None", "TLSv1.1", 1),
    ],
)
def test_minimum_protocol_is_the_systems_but_at_least_1_2(
    users, worker, authority, tmp_path, minimum, offered, status
):
    weak_ciphers = "DEFAULT:@SECLEVEL=0"  # which TLS 1.1 needs
    system = tmp_path / "openssl.cnf"
    system.write_text(
        "openssl_conf = init\n[init]\nssl_conf = ssl\n[ssl]\nsystem_default = defaults\n"
        f"[defaults]\nMinProtocol = {minimum}\nCipherString = {weak_ciphers}\n"
    )
    settings = {"tls-protocols": offered, "tls-ciphers": weak_ciphers, "tls-auth-clients": "no"}
    with tls_server(authority, settings) as server:
        tls = {"ca_file": str(authority.certificate)}
        worker.redis = {"url": url(server), "retry": "0s", "tls": tls}
        users.configure()

        result = worker.run("--rebuild", "users", env={"OPENSSL_CONF": str(system)})

    assert ("protocol version" in str(result.expect(status))) == bool(status)


def test_missing_file_and_missing_tls_are_named(server, attempt, users, worker):
    assert "CA file /no/such.pem" in str(attempt(url(server), ca_file="/no/such.pem").expect(1))

    worker.redis = url(server).replace("rediss", "redis")
    users.configure()
    assert "TLS" in str(worker.run("--rebuild", "users").expect(1))


@pytest.mark.parametrize(
    ("host", "tls", "sent"),
    [
        ("localhost", True, "localhost"),
        ("127.0.0.1", {"server_name": NAME}, NAME),
        ("127.0.0.1", True, None),
    ],
)
def test_server_name_is_sent_but_never_an_address(users, worker, authority, host, tls, sent):
    identity = authority.issue("front", f"DNS:{NAME}")
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(identity.certificate, identity.key)
    received = []
    context.sni_callback = lambda _socket, name, _context: received.append(name)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.settimeout(PATIENCE)
        worker.redis = {"url": f"rediss://{host}:{listener.getsockname()[1]}", "tls": tls}
        users.configure()
        worker.start_rebuild("users")
        with listener.accept()[0] as connection, pytest.raises((ssl.SSLError, ConnectionError)):
            context.wrap_socket(connection, server_side=True)

    assert received == [sent]


def test_authorities_are_read_once_and_again_after_a_failure(
    users, worker, server, authority, tmp_path
):
    worker.redis = server.url
    users.publish(10)
    trusted = tmp_path / "trusted.pem"
    trusted.write_bytes(Authority(tmp_path / "other").certificate.read_bytes())

    with Client(url(server), "users", tls_ca_file=bytes(trusted)) as client:
        assert client.contains("user1") == Answer.UNAVAILABLE
        trusted.write_bytes(authority.certificate.read_bytes())
        assert client.contains("user1") == Answer.MAYBE

        trusted.unlink()
        server.client.client_kill_filter(_type="normal")
        assert client.contains("user1") == Answer.MAYBE


def test_monitor_connects_as_the_worker_does(server, authority, db, worker):
    worker.redis = {"url": url(server), "tls": {"ca_file": str(authority.certificate)}}
    ids = Ids(db, worker, server.client, capture="reread", monitor=True).create().publish()
    rebuild = worker.frozen_at("monitoring", "ids")

    ids.add(11)

    rebuild.finish().expect(0)
    assert ids.absent([11]) == []
