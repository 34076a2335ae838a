"""No client starves another. `make soak` sets SOAK=1, which checks the exact latencies."""

import json
import os
import select
import statistics
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest
from harness import SANITIZED, Client, wait_until
from jobs import events, reaches, result, submit
from workloads import ENDLESS, NOISE, SMALL, format_headers, head, receive, send, stl

SOAK = bool(os.environ.get("SOAK"))
MAX_EXTRA_SECONDS = 0.2 if SOAK else 5
KEY_FLAGS = ["--api-key", "heavy-key", "--api-key", "light-key", "--timeout", 600]
# As endless, but with a small body and little memory.
HEAVY = {**ENDLESS, "output": {"width": 512}, "render": {**ENDLESS["render"], "antialias": "ssaa16"},
         "objects": ENDLESS["objects"][:1000]}


def get_clients(server):
    return server.with_key("heavy-key"), server.with_key("light-key")


def get_load(server):
    return server.metric("requests_running") + server.metric("queue_length")


def measure(name, action):
    """Returns the slowest request, but the median job, whose several fsync calls vary by hundreds of milliseconds."""
    durations = []
    for _ in range(20 if SOAK else 3):
        began = time.monotonic()
        action()
        durations.append(time.monotonic() - began)
    return max(durations) if name == "request" else statistics.median(durations)


@pytest.fixture
def connections():
    with ExitStack() as stack:
        yield stack


@pytest.mark.parametrize("load", ["requests", "jobs", "cache-misses"])
@pytest.mark.parametrize("threads", [1, 2])
def test_a_thumbnail_is_hardly_slower_beside_another_clients_load(start_server, connections, load, threads):
    server = start_server(*KEY_FLAGS, "--threads", threads)
    heavy, light = get_clients(server)
    target = f"/v1/render?model={light.upload(stl(1000))}&width=128"
    actions = {"request": lambda: light.get(target).ok(), "job": lambda: result(light, submit(light, SMALL))}
    for action in actions.values():
        action()
    alone = {name: measure(name, action) for name, action in actions.items()}
    if load == "requests":
        for _ in range(200):
            connections.enter_context(send(heavy, HEAVY))
        wait_until(lambda: get_load(server) >= 128)
    elif load == "cache-misses":
        for index in range(200 if SOAK else 20):
            shape = {"shape": "sphere", "subdivide": {"levels": 3}, "simplify": {"ratio": 0.1 + index / 1e4}}
            connections.enter_context(send(heavy, {**SMALL, "objects": [shape]}))
        time.sleep(3 if SOAK else 0.3)
    else:
        reaches(heavy, [submit(heavy, HEAVY) for _ in range(50)][0], "running")
    for name, action in actions.items():
        beside = measure(name, action)
        print(f"{name}: {alone[name] * 1e3:.0f} ms alone, {beside * 1e3:.0f} ms beside the {load}")
        assert beside < alone[name] + MAX_EXTRA_SECONDS
    connections.close()


def test_a_full_queue_sheds_the_client_that_is_over_its_share(start_server, connections):
    server = start_server(*KEY_FLAGS, "--threads", 1, "--queue", 3)
    heavy, light = get_clients(server)
    job = submit(heavy, SMALL)
    result(heavy, job)
    open_requests = [connections.enter_context(send(heavy, HEAVY)) for _ in range(4)]
    wait_until(lambda: get_load(server) == 4)
    heavy.render(SMALL).problem(503)
    for target in (job, f"{job}/result", f"{job}/events", "/v1/assets", "/healthz"):  # these need no worker
        heavy.get(target).ok()
    light.render(SMALL).ok()
    [shed] = wait_until(lambda: select.select(open_requests, [], [], 0)[0])
    response = receive(shed)
    assert "share" in response.problem(503)["detail"] and response.headers["Retry-After"]
    connections.close()


@pytest.mark.parametrize("flags, heavy_chain, light_chain, are_distinct", [
    (["--trusted-proxy", "127.0.0.0/8"], "192.0.2.1", "192.0.2.2", True),
    (["--trusted-proxy", "127.0.0.1", "--trusted-proxy", "198.51.100.0/25"],
     "192.0.2.1:4711, 198.51.100.7", "[2001:db8::1]:4711,198.51.100.7", True),
    (["--trusted-proxy", "127.0.0.1"], "192.0.2.1, 192.0.2.9", "192.0.2.2, 192.0.2.9", False),
    (["--trusted-proxy", "127.0.0.1"], "2001:db8::1", "2001:db8::2", False),
    (["--trusted-proxy", "127.0.0.2/31"], "192.0.2.1", "192.0.2.2", False),
    ([], "192.0.2.1", "192.0.2.2", False),
], ids=["forwarded", "two-proxies", "forged", "one-ipv6-network", "other-proxy", "no-proxy"])
def test_keyless_clients_are_told_apart_by_address(start_server, connections, flags, heavy_chain, light_chain,
                                                   are_distinct):
    server = start_server(*flags, "--threads", 1, "--queue", 1, "--timeout", 600)
    heavy, light = (Client(server.port, {"X-Forwarded-For": chain}) for chain in (heavy_chain, light_chain))
    for _ in range(2):
        connections.enter_context(send(heavy, HEAVY))
    wait_until(lambda: get_load(server) == 2)
    assert light.render(SMALL).status == (200 if are_distinct else 503)
    connections.close()


def test_a_body_is_charged_as_it_arrives(start_server, connections):
    server = start_server("--max-memory", 2048)
    for _ in range(8):
        connections.enter_context(server.connect()).sendall(head("/v1/assets", 256 << 20) + bytes(10 << 10))
    wait_until(lambda: server.metric("memory_used_bytes") > 0)
    server.upload(stl(40000))
    assert server.metric("memory_used_bytes") < 64 << 20
    connections.close()


def test_an_upload_takes_memory_from_a_client_that_holds_more(start_server, connections):
    server = start_server(*KEY_FLAGS, "--max-memory", 64)
    heavy, light = get_clients(server)
    hog = connections.enter_context(server.connect())
    hog.sendall(head("/v1/render", 47 << 20, format_headers(heavy)) + bytes(46 << 20))
    wait_until(lambda: server.metric("memory_used_bytes") > 47 << 20)
    light.render(json.dumps(SMALL).encode().ljust(15 << 20)).ok()


def test_slow_readers_give_up_their_memory_to_another_client(start_server, connections):
    server = start_server(*KEY_FLAGS, "--max-memory", 160, "--client-timeout", 600, "--threads", 2)
    heavy, light = get_clients(server)
    for _ in range(9):
        reader = connections.enter_context(send(heavy, NOISE, "/v1/render?width=1100&format=npy&pass=position"))
        if not select.select([reader], [], [], 5)[0]:
            break  # it waits for memory
    assert server.metric("memory_used_bytes") > 100 << 20
    time.sleep(2)  # after which they count as slow
    light.render({**SMALL, "render": {"antialias": "none"}}, width=5200).ok()
    connections.close()


def test_one_client_cannot_take_every_job_slot_or_event_stream(start_server):
    server = start_server(*KEY_FLAGS, "--threads", 1, "--max-jobs", 18, "--max-connections", 36)
    heavy, light = get_clients(server)
    jobs = [submit(heavy, HEAVY) for _ in range(16)]
    streams = [events(heavy, job) for job in jobs]
    for stream in streams:
        next(stream)
    assert "--max-jobs" in heavy.post("/v1/jobs", SMALL).problem(503)["detail"]
    heavy.get(f"{jobs[0]}/events").problem(503)
    assert list(events(light, submit(light, SMALL)))[-1]["status"] == "done"


def test_a_job_does_not_wait_for_another_clients_jobs(start_replica):
    heavy, light = get_clients(start_replica(*KEY_FLAGS))
    backlog = [submit(heavy, HEAVY, views=3) for _ in range(3)]
    reaches(heavy, backlog[0], "running")
    job = submit(light, SMALL, views=3)
    wait_until(lambda: light.get(job).json()["status"] == "done", 30)
    assert [heavy.get(job).json()["status"] for job in backlog] == ["running", "queued", "queued"]


def test_a_job_that_is_retried_after_a_crash_blocks_no_other_client(start_replica):
    server = start_replica(*KEY_FLAGS)
    heavy = get_clients(server)[0]
    reaches(heavy, submit(heavy, HEAVY), "running")
    server.kill()
    server = start_replica(*KEY_FLAGS)
    wait_until(lambda: server.metric("memory_used_bytes") > 1 << 20)
    light = get_clients(server)[1]
    job = submit(light, SMALL)
    wait_until(lambda: light.get(job).json()["status"] == "done", 30)


def test_one_client_cannot_take_every_connection(start_server, connections):
    server = start_server(*KEY_FLAGS, "--threads", 1, "--max-connections", 18)
    heavy, light = get_clients(server)
    for count in range(1, 17):
        connections.enter_context(send(heavy, HEAVY))
        wait_until(lambda: get_load(server) == count)
    assert "--max-connections" in heavy.render(SMALL).problem(503)["detail"]
    light.render(SMALL).ok()
    connections.close()


@pytest.mark.skipif(SANITIZED, reason="a trace that is long enough takes minutes under a sanitizer")
def test_overload_is_503_and_never_422(start_server):
    scene = {"objects": [{"shape": "sphere"}], "output": {"width": 512},
             "render": {"method": "path-trace", "samples": 256}}  # long enough for a forecast
    reference = start_server("--threads", 2, "--timeout", 600)
    reference.render(scene, width=8).ok()
    began = time.monotonic()
    reference.render(scene, **{"render.samples": 16}).ok()
    server = start_server("--threads", 2, "--timeout", 24 * (time.monotonic() - began))
    server.render(scene, width=8).ok()
    with ThreadPoolExecutor(16) as pool:
        responses = list(pool.map(lambda _: server.render(scene), range(16)))
    assert {response.status for response in responses} - {200} == {503}
