"""The server under load and abuse. `make soak` sets SOAK=1, which runs the long forms with exact latencies."""

import io
import itertools
import json
import os
import random
import resource
import struct
import subprocess
import sys
import threading
import time
import zipfile
import zlib
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest
from balancer import Balancer
from harness import SANITIZED, multipart, wait_until
from workloads import ENDLESS, SMALL, head, receive, send, stl

SOAK = bool(os.environ.get("SOAK"))
SLACK = 1 if SOAK else 20  # times a stated latency
measures_memory = pytest.mark.skipif(SANITIZED, reason="a sanitizer's own memory hides the program's")


def together(clients, client):
    """Runs client(number) on that many threads, and adds up the Counters that they return."""
    with ThreadPoolExecutor(clients) as pool:
        return sum(pool.map(client, range(clients)), Counter())


def seconds_until(condition):
    began = time.monotonic()
    wait_until(condition)
    return time.monotonic() - began


def is_idle(server):
    return server.metric("requests_running") + server.metric("queue_length") == 0


def test_the_bytes_depend_neither_on_threads_nor_on_company(start_server):
    scene = {"output": {"width": 160}, "objects": [
        {"shape": "torus", "material": {"opacity": 0.6}}, {"shape": "sphere", "position": [0.4, 0, 0]}]}
    expected = start_server("--threads", 1).render(scene).ok().body
    for threads in (2, 7):
        server = start_server("--threads", threads)
        assert server.render(scene).body == expected
        assert together(6, lambda _: Counter([server.render(scene).body])) == {expected: 6}


def test_a_full_queue_answers_at_once(start_server):
    server = start_server("--threads", 1, "--queue", 1)
    with send(server, ENDLESS), send(server, ENDLESS):
        wait_until(lambda: server.metric("requests_running") + server.metric("queue_length") == 2)
        with server.connect() as connection:
            connection.sendall(head("/v1/render", 1 << 20, "Expect: 100-continue\r\n"))
            refused = receive(connection)
        assert "--queue" in refused.problem(503)["detail"] and refused.headers["Retry-After"] == "1"
        server.render(SMALL).problem(503)
        server.get("/readyz").ok()
    wait_until(lambda: is_idle(server))
    server.render(SMALL).ok()


def test_a_small_request_is_not_stuck_behind_huge_ones(start_server):
    server = start_server("--threads", 2, "--timeout", 600)
    expected = server.render(SMALL).ok().body
    huge = [send(server, ENDLESS) for _ in range(4)]
    wait_until(lambda: server.metric("requests_running") + server.metric("queue_length") == 4)
    assert seconds_until(lambda: server.render(SMALL).ok().body == expected) < 0.5 * SLACK
    assert server.metric("requests_running") + server.metric("queue_length") == 4
    for connection in huge:
        connection.close()


def test_the_deadline_stops_a_render(start_server):
    server = start_server("--timeout", 1)
    began = time.monotonic()
    assert "--timeout" in server.render(ENDLESS).problem(504)["detail"]
    assert 1 <= time.monotonic() - began < 1 + 0.2 * SLACK
    assert is_idle(server)


def costly_requests():
    """Between them these spend their time in every phase. Each is new, so that the cache does not help."""
    size = 30 if SOAK else 1
    corners = b"".join(b"v %d %d 0\nv %d 0 1\nv 0 %d 2\nf -1 -2 -3\n" % ((i,) * 4) for i in range(30000))
    numbers = json.dumps({"objects": [{"mesh": {"positions": [0.125, 1.5, 2.25] * 90000 * size}}]}).encode()
    yield "binary STL", stl(100000 * size), "?width=64"
    yield "OBJ", corners * size, "?width=64"
    yield "inline mesh", numbers, "?width=64"
    yield "objects", {"objects": [{"shape": "box", "position": [i, 0, 0]} for i in range(3000 * size)]}, "?width=64"
    yield "pixels", {"objects": [{"shape": "sphere"}]}, f"?width={8192 if SOAK else 1024}"


def test_a_client_that_leaves_stops_the_work_at_any_moment(start_server):
    server = start_server("--timeout", 600)
    with send(server, ENDLESS):
        wait_until(lambda: server.metric("requests_running"))
        time.sleep(0.3)
    assert seconds_until(lambda: is_idle(server)) < 0.2 * SLACK
    worst = Counter()
    for name, body, query in costly_requests():
        for delay in (0, 0.1, 0.2, 0.4, 0.8, 1.6) if SOAK else (0.02,):
            with send(server, body, "/v1/render" + query):
                time.sleep(delay)
            wait_until(lambda: server.metric("connections") == 1 or not is_idle(server))
            worst[name] = max(worst[name], round(seconds_until(lambda: is_idle(server)), 3))
    print("seconds to stop:", dict(worst))
    assert max(worst.values()) < 0.2 * SLACK


# A process of its own, so that the load's threads do not delay it.
PROBE = """
import select, sys, time, urllib.request
worst, opener = 0, urllib.request.build_opener(urllib.request.ProxyHandler({}))
opener.open(sys.argv[1]).read()
print(flush=True)
while not select.select([sys.stdin], [], [], 0.02)[0]:
    began = time.monotonic()
    opener.open(sys.argv[1]).read()
    worst = max(worst, time.monotonic() - began)
print(worst)
"""


def test_200_clients_get_a_right_picture_or_503(start_server):
    server = start_server("--threads", 2)
    scenes = [{**SMALL, "camera": {"azimuth": 20 * i}, "output": {"width": 512 if SOAK else 64}} for i in range(4)]
    expected = [server.render(scene).ok().body for scene in scenes]
    until = time.monotonic() + (60 if SOAK else 2)

    def client(number):
        seen = Counter()
        while time.monotonic() < until:
            response = server.render(scenes[number % 4])
            assert response.body == expected[number % 4] or response.problem(503) and response.headers["Retry-After"]
            seen[response.status] += 1
        return seen

    with subprocess.Popen([sys.executable, "-c", PROBE, server.url + "/healthz"], stdin=subprocess.PIPE,
                          stdout=subprocess.PIPE) as probe:
        probe.stdout.readline()
        seen = together(200, client)
        slowest = float(probe.communicate()[0])
    print(f"statuses: {dict(seen)}; slowest /healthz: {slowest * 1e3:.1f} ms")
    assert seen[200] and slowest < 0.05 * SLACK


def test_mixed_requests_leave_nothing_behind(start_server):
    server = start_server("--max-cache", 4)
    asset, seeds = server.upload(stl(500)), itertools.count(1)
    tiny = {"width": 32, "ground": "false"}

    def upload_and_delete():
        return server.request("DELETE", f"/v1/assets/{server.upload(stl(50, next(seeds)))}")

    def abandon(data):
        with server.connect() as connection:
            connection.sendall(data)

    model = stl(2000)
    good = [lambda: server.render(SMALL), lambda: server.post("/v1/stats", SMALL), lambda: server.get("/metrics"),
            lambda: server.render(stl(50, next(seeds)), **tiny), lambda: server.render(multipart({"a": model}), **tiny),
            lambda: server.get(f"/v1/render?model={asset}&width=32"), lambda: server.get(f"/v1/assets/{asset}"),
            lambda: server.render({**SMALL, "objects": [{"model": asset}]}), upload_and_delete]
    bad = [lambda: server.render(b'{"objects": [').problem(400), lambda: server.render({"objcts": []}).problem(422),
           lambda: server.render(model[:-7]).problem(422), lambda: server.get("/nowhere").problem(404),
           lambda: abandon(b"GET /healthz HTTP/1.1\r\nHo"), lambda: abandon(head("/v1/render", 10**6) + model),
           lambda: abandon(head("/v1/render", len(model)) + model), lambda: abandon(b"\x16\x03\x01\r\n\r\n")]

    def run(count):
        def client(_):
            choose = random.Random(next(seeds)).choice
            for step in range(count // 8):
                if step % 10 == 9:
                    choose(bad)()
                else:
                    assert choose(good)().status in (200, 204)
            return Counter()

        together(8, client)
        wait_until(lambda: server.metric("connections") == 1 and is_idle(server), 4)
        if SOAK:
            wait_until(lambda: server.metric("memory_recycled_bytes") == 0)
        time.sleep(0.1)
        return len(os.listdir(f"/proc/{server.process.pid}/fd")), server.memory()

    first = server.render(SMALL).ok().body
    descriptors, memory = run(15000 if SOAK else 160)
    descriptors_after, memory_after = run(135000 if SOAK else 480)
    print(f"descriptors: {descriptors} to {descriptors_after}; resident: {memory:.1f} to {memory_after:.1f} MiB")
    assert server.render(SMALL).body == first
    assert descriptors_after <= descriptors
    assert server.metric("memory_used_bytes") == server.metric("cache_bytes")
    assert memory_after < 1.05 * memory or not SOAK


def test_restarting_each_replica_behind_the_balancer_fails_no_request(start_server, tmp_path):
    flags = ["--threads", 1, "--queue", 16, "--drain-delay", 0.2, "--data-dir", tmp_path / "assets"]
    replicas = [start_server(*flags) for _ in range(3)]
    model, done, served = stl(2000), threading.Event(), []
    expected = replicas[0].render(model, width=64).ok().body

    def client(number):
        while not done.is_set():
            body = model if number % 2 else {"objects": [{"model": balancer.upload(model)}]}
            assert balancer.render(body, width=64).ok().body == expected
            served.append(number)

    with Balancer(tmp_path, replicas) as balancer, ThreadPoolExecutor(8) as pool:
        clients = [pool.submit(client, number) for number in range(8)]
        try:
            for turn in range(30 if SOAK else 3):
                replicas[turn % 3].stop()
                replica = replicas[turn % 3] = start_server(*flags, "--port", replicas[turn % 3].port)
                wait_until(lambda: replica.log().count("/v1/render") > 2 or any(each.done() for each in clients))
        finally:
            done.set()
        for each in clients:
            each.result()
    print(len(served), "pictures, and no failure")


def test_the_balancer_takes_a_503_to_another_replica(start_server, tmp_path):
    replicas = [start_server("--threads", 1, "--queue", 0, "--timeout", 600) for _ in range(3)]
    with Balancer(tmp_path, replicas) as balancer, send(replicas[0], ENDLESS), send(replicas[1], ENDLESS):
        wait_until(lambda: not is_idle(replicas[0]) and not is_idle(replicas[1]))
        for _ in range(4):
            balancer.request("POST", "/v1/render", SMALL, {"Origin": balancer.url}).ok()
        assert '"status":503' in replicas[0].log()
        with balancer.connect() as connection:
            connection.sendall(head("/v1/render", (256 << 20) + 1))
            receive(connection).problem(413)
        for target in ["/metrics", "/%6detrics?a"]:
            assert "each replica" in balancer.get(target).problem(404)["detail"]
        replicas[2].stop()
        assert balancer.get("/v1/render?model=0&signature=5ec2e7").headers["Retry-After"]
        assert "5ec2e7" not in balancer.log_path.read_text()


def test_work_that_can_never_fit_names_the_flag(start_server):
    server = start_server("--max-memory", 64)
    assert "--max-memory" in server.render(SMALL, width=8000).problem(422)["detail"]
    assert "--max-memory" in server.render(bytes(60 << 20)).problem(413)["detail"]
    server.render(SMALL).ok()


def test_work_that_fits_only_alone_waits_its_turn(start_server):
    server = start_server("--max-memory", 64, "--threads", 2, "--timeout", 600)
    flat = {**SMALL, "render": {"antialias": "none"}, "objects": [{"shape": "box", "material": {"shading": "unlit"}}]}
    expected = server.render(flat, width=2900).ok().body
    assert together(4, lambda _: Counter([server.render(flat, width=2900).ok().body])) == {expected: 4}


def test_a_stalled_upload_gives_up_its_memory(start_server):
    server = start_server("--max-memory", 64)
    body = json.dumps(SMALL).encode().ljust(4 << 20)
    with server.connect() as stalled:
        stalled.sendall(head("/v1/render", 40 << 20) + bytes(39 << 20))
        wait_until(lambda: server.metric("memory_used_bytes") > 40 << 20)
        server.render(SMALL).ok()
        assert seconds_until(lambda: time.sleep(0.1) or server.render(body).status == 200) < 15


@measures_memory
def test_an_allocation_that_the_system_refuses_fails_one_request(start_server):
    server = start_server()
    expected = server.render(SMALL).ok().body
    resource.prlimit(server.process.pid, resource.RLIMIT_DATA, (int(server.memory("VmData") + 100) << 20,) * 2)
    assert server.render(SMALL, width=8192).status in (422, 503)
    assert server.render(SMALL).body == expected


@measures_memory
def test_twenty_clients_with_the_largest_inputs_stay_within_the_budget(start_server):
    budget = 512 if SOAK else 96
    server = start_server("--max-memory", budget, "--max-body", budget // 2, "--timeout", 100)
    largest = stl(((budget // 2 << 20) - 84) // 50)
    numbers = b'{"objects":[{"mesh":{"positions":[' + b"0," * (budget // 5 << 20) + b"0]}}]}"
    inputs = [(largest, 512), (numbers, 512), (stl(budget * 1500), 512), (SMALL, 8192 if SOAK else 3400)]

    def client(number):
        seen = Counter()
        for turn in range(8 if SOAK else 2):
            body, width = inputs[(number + turn) % 4]
            response = server.render(body, width=width)
            assert response.status == 200 or response.status in (422, 503) and b"--" in response.body
            seen[response.status] += 1
        return seen

    seen = together(20, client)
    print(f"statuses: {dict(seen)}; peak resident: {server.memory('VmHWM'):.0f} MiB")
    assert seen[200] and server.memory("VmHWM") < (600e6 / 2**20 if SOAK else budget + 40)
    server.render(SMALL).ok()


@measures_memory
def test_memory_goes_back_when_idle(start_server):
    server = start_server()
    server.render({"objects": [{"shape": "torus"}]}, width=4096).ok()
    assert server.memory("VmHWM") > 60
    wait_until(lambda: server.memory() < 30e6 / 2**20, 30)


def zip_bomb():
    """10 GB of zeros in 10 MB. A block that ends in a full flush stands alone, so it can be repeated."""
    packer, archive = zlib.compressobj(9, wbits=-15), io.BytesIO()
    block = packer.compress(bytes(10**7)) + packer.flush(zlib.Z_FULL_FLUSH)
    with zipfile.ZipFile(archive, "w") as bomb:
        bomb.writestr("model.stl", block * 1000 + packer.flush())
        bomb.filelist[0].compress_type, bomb.filelist[0].file_size = zipfile.ZIP_DEFLATED, 10**10
    return archive.getvalue()


def png_claiming(side):
    def chunk(data):
        return struct.pack(">I", len(data) - 4) + data + struct.pack(">I", zlib.crc32(data))

    header = chunk(b"IHDR" + struct.pack(">IIBBBBB", side, side, 8, 6, 0, 0, 0))
    return b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT" + zlib.compress(bytes(1000))) + chunk(b"IEND")


def gltf(nodes, count=3):
    """Its one accessor has `count` elements and no data, which glTF reads as zeros."""
    return {"asset": {"version": "2.0"}, "scenes": [{"nodes": [0]}], "nodes": nodes,
            "meshes": [{"primitives": [{"attributes": {"POSITION": 0}}]}],
            "accessors": [{"componentType": 5126, "type": "VEC3", "count": count}]}


INSTANCED = {"mesh": 0, "extensions": {"EXT_mesh_gpu_instancing": {"attributes": {"TRANSLATION": 0}}}}


@pytest.mark.parametrize("path, make_body, cause", [
    ("/v1/render", zip_bomb, "--max-inflated"),
    ("/v1/assets", lambda: png_claiming(60000), "--max-texture-size"),
    ("/v1/render", lambda: gltf([INSTANCED], 1800000), "--max-"),
    ("/v1/render", lambda: gltf([{"children": [1]}, {"children": [0], "mesh": 0}]), "node"),
    ("/v1/render", lambda: b'{"objects":' + b"[" * 100000 + b"]" * 100000 + b"}", "nest"),
], ids=["zip", "png", "instances", "cycle", "nesting"])
def test_a_bomb_is_refused_within_a_second(start_server, path, make_body, cause):
    server, body = start_server("--max-memory", 512), make_body()
    began = time.monotonic()
    response = server.post(path, body)
    print(f"{response.status} after {time.monotonic() - began:.3f} s")
    assert time.monotonic() - began < 1 * SLACK
    assert response.status in (400, 422) and cause in response.json()["detail"]
    server.render(SMALL).ok()
