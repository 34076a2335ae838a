"""Replicas on a real Redis and a real S3 server."""

import hashlib
import json
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

from engines import Forwarder, Redis
from harness import SANITIZED, wait_until
from jobs import events, reaches, result, submit
from workloads import ENDLESS, SMALL, stl


def test_without_redis_only_jobs_wait(start_server, redis):
    redis.kill()
    server = start_server("--redis-url", redis.url, "--threads", 1)
    assert "--redis-url" in server.post("/v1/jobs", SMALL).problem(503)["detail"]
    redis.start()
    job = submit(server, ENDLESS)
    reaches(server, job, "running")
    stream = events(server, job)
    next(stream)

    redis.process.send_signal(signal.SIGSTOP)
    assert "timed out" in server.get(job).problem(503)["detail"]
    with ThreadPoolExecutor(8) as pool:
        assert set(pool.map(lambda _: server.get(job).status, range(8))) == {503}
    wait_until(lambda: server.log().count('"status":503') == 10)
    waits = [line["ms"] for line in map(json.loads, server.log().splitlines()) if line.get("status") == 503]
    assert min(waits[2:]) < 1900, "every request waited for Redis"
    server.get(f"/v1/render?width=16&model={server.upload(stl())}").ok()
    server.get("/readyz").ok()

    redis.kill()
    redis.start()
    wait_until(lambda: server.request("DELETE", job).status == 200)
    assert [event["status"] for event in stream] == ["cancelled"]
    assert result(server, submit(server, SMALL)) == server.render(SMALL).body
    wait_until(lambda: redis.ask("KEYS rasterd:tasks*") == b"*0")
    assert "sesame" not in server.log()


def test_a_failover_costs_no_request(start_server, redis, tmp_path_factory):
    """The primary's name moves to the other server, while the connections that are open stay where they were."""
    with ExitStack() as stack:
        heir = Redis(tmp_path_factory.mktemp("heir"))
        stack.callback(heir.kill)
        name = stack.enter_context(Forwarder(redis.port))
        server = start_server("--redis-url", redis.url.replace(str(redis.port), str(name.port)), "--threads", 1)
        with ThreadPoolExecutor(8) as pool:
            list(pool.map(lambda _: result(server, submit(server, SMALL, width=8)), range(8)))
        name.target = heir.port
        redis.ask(f"REPLICAOF 127.0.0.1 {heir.port}")
        jobs = [submit(server, SMALL, width=8) for _ in range(8)]
        assert {result(server, job) for job in jobs} == {server.render(SMALL, width=8).body}
        server.stop()


def test_a_wrong_password_is_named(start_server, redis):
    server = start_server("--redis-url", redis.url.replace("sesame", "barley"))
    assert "Permission denied" in server.post("/v1/jobs", SMALL).problem(503)["detail"]


def test_the_views_of_a_job_are_spread(start_server, redis, tmp_path):
    replicas = [start_server("--redis-url", redis.url, "--data-dir", tmp_path / "data", "--threads", 1) for _ in "abc"]
    job = submit(replicas[0], stl(), views=1000, width=512)
    wait_until(lambda: all(replica.metric("cache_hits_total") for replica in replicas))
    assert replicas[1].request("DELETE", job).json()["status"] == "cancelled"
    wait_until(lambda: not any(tmp_path.glob("data/job-store/jobs/*")))


def test_assets_in_s3(start_on_s3, s3):
    first, second = start_on_s3("--max-store", 2), start_on_s3()
    model = stl(30000)
    asset = first.upload(model)
    assert asset == hashlib.sha256(model).hexdigest() and not first.data_dir.exists()
    assert s3.file("GET", f"test_assets_in_s3/v1/assets/{asset}").ok().body == model
    assert second.get(f"/v1/render?model={asset}&width=16").ok().body == first.render(model, width=16).body
    assert "--max-store" in first.post("/v1/assets", stl(30000, seed=1)).problem(507)["detail"]
    assert second.request("DELETE", f"/v1/assets/{asset}").status == 204
    first.get(f"/v1/render?model={asset}").problem(422)
    first.request("DELETE", f"/v1/assets/{asset}").problem(404)
    first.upload(stl(30000, seed=1))


def test_lives_in_s3(start_on_s3, s3):
    replicas = [start_on_s3(), start_on_s3()]
    brief = replicas[0].upload(stl(9), ttl=1)
    with ThreadPoolExecutor(2) as pool:
        racing = [(count, life) for count in range(1, 6) for life in ({"ttl": 1}, {"ttl": 900} if count % 2 else {})]
        kept = set(pool.map(lambda i: replicas[i % 2].upload(stl(racing[i][0]), **racing[i][1]), range(10)))
    time.sleep(1)
    replicas[1].get(f"/v1/assets/{brief}").problem(404)
    listed, query = [], ""
    for _ in range(3):
        page = replicas[1].get(f"/v1/assets?limit=2{query}").ok().json()
        listed, query = listed + page["assets"], f"&after={page['next']}"
    assert page["next"] is None and [asset["id"] for asset in listed] == sorted(kept)
    assert {asset["size"]: bool(asset["ttl"]) for asset in listed} == {84 + 50 * n: n % 2 for n in range(1, 6)}
    assert all(asset["age"] < 120 for asset in listed)
    start_on_s3()
    wait_until(lambda: len(s3.names("test_lives_in_s3/v1/assets")) == len(kept))


def test_a_listing_goes_on_past_the_first_page_and_spares_what_is_foreign(start_on_s3, s3, request):
    folder = f"{request.node.name}/v1/assets"
    names = [f"{number:064x}" for number in range(510)] + ["0" * 64 + ".bak", "notes.1"]
    for name in names + ["f" * 64 + ".1000"]:
        s3.file("PUT", f"{folder}/{name}", b"")
    assert [asset["id"] for asset in start_on_s3().get("/v1/assets?limit=1000").json()["assets"]] == names[:-2]
    wait_until(lambda: s3.names(folder) == sorted(names))


def test_a_wrong_key_or_bucket_is_named(start_server, s3):
    env = {**s3.env, "AWS_ENDPOINT_URL_S3": s3.endpoint}
    start_server("--s3-url", "s3://shop/short/", env=env).upload(stl())
    assert "no such bucket" in start_server("--s3-url", "s3://shoe", env=env).get("/v1/assets").problem(503)["detail"]
    intruder = start_server("--s3-url", "s3://shop", env={**env, "AWS_SECRET_ACCESS_KEY": "guess"})
    assert "Permission denied" in intruder.post("/v1/assets", stl()).problem(503)["detail"]


def test_all_jobs_finish_through_the_death_of_a_replica_and_a_restart_of_redis(server, start_on_s3, redis):
    replicas = [start_on_s3("--redis-url", redis.url, "--threads", 1, "--job-lease", 2) for _ in range(3)]
    asset = replicas[0].upload(stl(50))
    assert server.upload(stl(50)) == asset
    scene = {**SMALL, "objects": [{"model": asset}]}
    count = 30 if SANITIZED else 200
    options = [{"width": 16, "azimuth": i, **({"views": 3} if i % 10 == 0 else {})} for i in range(count)]
    # No task is handed out until all are in, so that the accidents come in the middle of the work.
    stream = f"rasterd:tasks:{submit(server, SMALL).rpartition('/')[2][16:20]}"  # of this client's lane
    redis.ask(f"XGROUP CREATE {stream} replicas {2**60} MKSTREAM")
    jobs = [submit(replicas[i % 3], scene, **options[i]) for i in range(count)]
    redis.ask(f"XGROUP SETID {stream} replicas 0")

    def backlog():
        return int(redis.ask("SCARD rasterd:open")[1:])

    wait_until(lambda: backlog() < count * 0.9)
    replicas.pop().kill()
    wait_until(lambda: backlog() < count * 0.7)
    left = backlog()
    redis.kill()
    assert left > 0
    replicas[0].get(jobs[0]).problem(503)
    redis.start()

    for i, job in enumerate(jobs):
        assert result(replicas[i % 2], job) == server.render(scene, **options[i]).ok().body
    assert backlog() == 0


def test_without_s3_only_what_needs_it_waits(start_on_s3, s3):
    server = start_on_s3("--threads", 1)
    target = f"/v1/render?width=16&model={server.upload(stl())}"
    picture = server.get(target).ok().body
    gate, job = submit(server, ENDLESS), submit(server, SMALL)
    s3.kill()
    server.request("DELETE", gate).ok()
    for response in (server.get(target), server.post("/v1/assets", stl()), server.post("/v1/jobs", SMALL)):
        assert "--s3-url" in response.problem(503)["detail"]
    assert server.render(stl(), width=16).ok().body == picture
    wait_until(lambda: "waits: the store in --s3-url" in server.log())
    s3.start()
    assert result(server, job) == server.render(SMALL).body
    assert server.get(target).ok().body == picture
