"""The asset routes, and what the store keeps through restarts, crashes and full disks."""

import hashlib
import http.client
import itertools
import resource
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

from harness import BINARY, multipart, wait_until
from workloads import SMALL, stl


def exists(server, asset):
    return server.request("HEAD", f"/v1/assets/{asset}").status == 200


def test_an_asset_is_shared_by_replicas_until_one_deletes_it(start_server):
    first = start_server()
    second = start_server("--data-dir", first.data_dir)
    model = stl()
    description = first.post("/v1/assets", model).ok().json()
    asset = description["id"]
    assert asset == hashlib.sha256(model).hexdigest() == first.upload(multipart({"a.stl": model}))
    assert (first.data_dir / "assets" / asset).read_bytes() == model
    assert second.get(f"/v1/assets/{asset}").ok().json() == description
    scene = {"objects": [{"model": asset}]}
    assert second.render(scene, width=32).ok().body == first.render(model, width=32).body

    assert first.request("DELETE", f"/v1/assets/{asset}").status == 204
    assert not exists(second, asset)
    second.render(scene, width=32).problem(422)
    second.get(f"/v1/assets/{asset}").problem(404)
    second.request("DELETE", f"/v1/assets/{asset}").problem(404)
    second.get("/v1/assets/..%2Fformat").problem(404)


def test_what_is_refused_is_not_stored(start_server):
    server = start_server()
    server.post("/v1/assets", stl(10)[:-20]).problem(422)
    server.post("/v1/assets", b"%PDF-1.7 and so on").problem(415)
    server.post("/v1/assets", multipart({"a.stl": stl(), "b.stl": stl(5)})).problem(422)
    for options in [{"ttl": 0}, {"ttl": "soon"}, {"ttl": "1e3"}, {"tll": 5}]:
        server.post("/v1/assets", stl(), **options).problem(422)
    assert server.get("/v1/assets").ok().json() == {"assets": [], "next": None}


def test_a_ttl_ends_an_asset_but_never_shortens_its_life(start_server):
    server = start_server()
    lives = [({}, {"ttl": 1}), ({"ttl": 1}, {}), ({"ttl": 900}, {"ttl": 1}), ({"ttl": 1}, {"ttl": 900})]
    kept = {server.upload(stl(seed=seed), **options) for seed, life in enumerate(lives) for options in life}
    began = time.monotonic()
    brief = server.upload(stl(seed=9), ttl=1)
    wait_until(lambda: not exists(server, brief))
    assert time.monotonic() - began >= 1
    listed = server.get("/v1/assets").json()["assets"]
    assert {asset["id"] for asset in listed} == kept
    assert sorted(bool(asset["ttl"]) for asset in listed) == [False, False, True, True]
    server.render({"objects": [{"model": brief}]}).problem(422)
    start_server("--data-dir", server.data_dir)
    wait_until(lambda: not (server.data_dir / "assets" / brief).exists())


def test_pages_list_every_asset_once(start_server):
    server = start_server()
    sizes = {server.upload(stl(count)): 84 + 50 * count for count in range(1, 10)}
    listed, query = [], "limit=3"
    for more in (True, True, False):
        page = server.get(f"/v1/assets?{query}").ok().json()
        listed += page["assets"]
        assert bool(page["next"]) == more
        query = f"limit=3&after={page['next']}"
    assert [(asset["id"], asset["size"]) for asset in listed] == sorted(sizes.items())
    assert all(0 <= asset["age"] < 120 for asset in listed)
    for query in ["limit=0", "limit=1001", "after=x", "page=2"]:
        server.get(f"/v1/assets?{query}").problem(422)


def test_a_full_store_refuses_and_drops_nothing(start_server):
    server = start_server("--max-store", 1)
    replica = start_server("--max-store", 1, "--data-dir", server.data_dir)
    models = [stl(8000, seed) for seed in range(3)]
    stored = [server.upload(models[0]), replica.upload(models[1])]
    assert "--max-store" in server.post("/v1/assets", models[2]).problem(507)["detail"]
    assert all(exists(server, asset) for asset in stored)
    server.upload(models[1])
    replica.request("DELETE", f"/v1/assets/{stored[0]}")
    server.upload(models[2])


def test_a_write_that_fails_fails_one_request(start_server):
    server = start_server()
    resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (100000, 100000))
    server.post("/v1/assets", stl(8000)).problem(507)
    asset = server.upload(stl())
    assert [path.name for path in server.data_dir.glob("*/*")] == [asset]


def test_without_a_writable_folder_it_still_renders(start_server, tmp_path):
    (tmp_path / "file").touch()
    server = start_server("--data-dir", tmp_path / "file" / "data")
    assert "--data-dir" in server.post("/v1/assets", stl()).problem(503)["detail"]
    server.render(SMALL).ok()
    server.render(stl(), width=16).ok()


def test_a_store_of_another_format_is_left_alone(start_server):
    server = start_server()
    server.upload(stl())
    assert float((server.data_dir / "format").read_text()) == 1
    (server.data_dir / "format").write_text("2\n")
    command = [BINARY, "--port=0", "--data-dir", server.data_dir]
    run = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert run.returncode == 1 and "format 2" in run.stderr


def test_a_kill_keeps_what_was_acknowledged_and_no_part_of_the_rest(start_server, tmp_path):
    acknowledged, seeds = set(), itertools.count()

    def upload_until_killed(server):
        try:
            while True:
                acknowledged.add(server.upload(stl(20000, next(seeds))))
        except (ConnectionError, http.client.HTTPException):
            return

    for _ in range(3):
        server = start_server("--data-dir", tmp_path)
        goal = len(acknowledged) + 2
        with ThreadPoolExecutor(4) as pool:
            uploaders = [pool.submit(upload_until_killed, server) for _ in range(4)]
            try:
                wait_until(lambda: len(acknowledged) >= goal and any(tmp_path.glob("incoming/*")))
            finally:
                server.kill()
            for uploader in uploaders:
                uploader.result()
    (tmp_path / "incoming" / "rasterd-draft-Ab12Cd").write_bytes(b"half a model")
    server = start_server("--data-dir", tmp_path)
    assert all(exists(server, asset) for asset in acknowledged)
    assert all(hashlib.sha256(path.read_bytes()).hexdigest() == path.name for path in tmp_path.glob("*/*"))
