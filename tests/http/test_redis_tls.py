"""rediss:// against a real Redis."""

import signal
from contextlib import ExitStack

import pytest
from certificates import create_authority, issue_certificate
from engines import Redis, free_ports
from jobs import result, submit
from workloads import SMALL


@pytest.fixture
def authority(tmp_path):
    return create_authority(tmp_path, "authority")


@pytest.fixture
def start_redis(tmp_path, authority):
    """Returns a Redis, and a URL for it on `host`, with a certificate for `alternative_names`."""
    with ExitStack() as stack:

        def start(host, alternative_names):
            certificate, [port] = issue_certificate(authority, alternative_names), free_ports(1)
            redis = Redis(tmp_path, "--tls-port", port, "--tls-cert-file", certificate, "--tls-key-file",
                          certificate.with_suffix(".key"), "--tls-auth-clients", "no")
            stack.callback(redis.kill)
            return redis, f"rediss://:open%40sesame@{host}:{port}/3"

        yield start


@pytest.mark.parametrize("host, alternative_names", [("localhost", "DNS:localhost"), ("127.0.0.1", "IP:127.0.0.1")])
def test_jobs_run_over_tls_and_survive_a_restart(start_redis, start_server, authority, host, alternative_names):
    redis, url = start_redis(host, alternative_names)
    server = start_server("--redis-url", url, env={"SSL_CERT_FILE": str(authority)})
    expected = server.render(SMALL).ok().body
    # The option makes the job's record longer than one TLS record.
    assert result(server, submit(server, SMALL, **{"objects.0.name": "n" * 20000})) == expected
    assert redis.ask("KEYS rasterd:job:*").startswith(b"*1")
    redis.kill()
    redis.start()
    assert result(server, submit(server, SMALL)) == expected


def test_a_silent_server_times_out(start_redis, start_server, authority):
    redis, url = start_redis("127.0.0.1", "IP:127.0.0.1")
    server = start_server("--redis-url", url, env={"SSL_CERT_FILE": str(authority)})
    job = submit(server, SMALL)
    result(server, job)
    redis.process.send_signal(signal.SIGSTOP)
    assert "timed out" in server.get(job).problem(503)["detail"]
    redis.kill()


@pytest.mark.parametrize("host, alternative_names, is_trusted", [
    ("127.0.0.1", "IP:127.0.0.1", False), ("127.0.0.1", "DNS:localhost", True), ("localhost", "DNS:a.example", True)])
def test_an_unverified_certificate_is_rejected(start_redis, start_server, authority, host, alternative_names,
                                               is_trusted):
    redis, url = start_redis(host, alternative_names)
    server = start_server("--redis-url", url, env={"SSL_CERT_FILE": str(authority)} if is_trusted else {})
    assert "TLS certificate" in server.post("/v1/jobs", SMALL).problem(503)["detail"]
    assert redis.ask("DBSIZE") == b":0"
