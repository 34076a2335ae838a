import os
from contextlib import ExitStack

import pytest
from engines import WEED, Redis, SeaweedFS
from harness import Server


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """A server with default flags, shared by all tests."""
    shared = Server(tmp_path_factory.mktemp("server"))
    yield shared
    shared.stop()


@pytest.fixture
def start_server(tmp_path_factory):
    """Starts servers of the test's own: start_server("--threads", 1, env={...})."""
    with ExitStack() as stack:

        def start(*flags, **settings):
            started = Server(tmp_path_factory.mktemp("server"), flags, **settings)
            stack.callback(started.stop)
            return started

        yield start


@pytest.fixture(scope="session")
def s3(tmp_path_factory):
    if not WEED:
        assert not os.environ.get("REQUIRE_S3"), "SeaweedFS is missing"
        pytest.skip("the S3 tests need SeaweedFS, which `make test` installs if it finds micromamba")
    engine = SeaweedFS(tmp_path_factory.mktemp("s3"))
    yield engine
    engine.kill()


@pytest.fixture
def start_on_s3(start_server, s3, request):
    """Starts replicas under a prefix of the test's own."""
    return lambda *flags: start_server("--s3-url", f"{s3.endpoint}/shop/{request.node.name}", *flags, env=s3.env)


@pytest.fixture
def redis(tmp_path_factory):
    engine = Redis(tmp_path_factory.mktemp("redis"))
    yield engine
    engine.kill()


@pytest.fixture(params=["directory", "redis"])
def start_replica(request, start_server, tmp_path):
    """Starts servers that share a queue, and a store in tmp_path."""
    shared = ["--data-dir", tmp_path, "--threads", 1]
    if request.param == "redis":
        redis = request.getfixturevalue("redis")
        shared += ["--redis-url", redis.url, "--job-lease", 1]
    return lambda *flags: start_server(*shared, *flags)
