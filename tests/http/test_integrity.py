"""Stored data is verified, retained while a job needs it, and recovered when the queue loses it."""

import io
import platform
import random
import sys
import time
import zipfile
from concurrent.futures import ThreadPoolExecutor

import pytest
from harness import wait_until
from jobs import reaches, result, submit
from workloads import ENDLESS, LARGE_SET, NOISE, SMALL, stl

OBJ = b"v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\nf 1 2 3\nf 1 2 4\n"
DAMAGES = {
    "truncated": lambda content: content[:-8],
    "flipped": lambda content: content[:-2] + bytes([content[-2] ^ 7]) + content[-1:],
}
each_damage = pytest.mark.parametrize("damage", DAMAGES.values(), ids=DAMAGES)


def damage_file(path, damage):
    path.write_bytes(damage(path.read_bytes()))


def get_blob_path(data_dir, job, task=-1):
    """The default is the job's input."""
    return data_dir / "job-store/jobs" / f"{job.rpartition('/')[2][:60]}{task + 1:04x}"


def check_damage_is_reported(server):
    assert server.metric("damaged_data_total") >= 1
    wait_until(lambda: "stored data is damaged" in server.log())


def start_blocker(server):
    """Occupies a server of one thread, so that this client's later jobs stay queued."""
    blocker = submit(server, ENDLESS)
    reaches(server, blocker, "running")
    return blocker


@pytest.fixture(params=["disk", "s3"])
def start_on_store(request, start_server, tmp_path):
    """Starts servers on one store. Its attribute `rewrite` applies a function to a stored asset's bytes."""
    if request.param == "disk":
        def start(*flags):
            return start_server("--data-dir", tmp_path, *flags)

        start.rewrite = lambda asset, change: damage_file(tmp_path / "assets" / asset, change)
        return start
    s3 = request.getfixturevalue("s3")
    prefix = tmp_path.name

    def start(*flags):
        return start_server("--s3-url", f"{s3.endpoint}/shop/{prefix}", "--data-dir", tmp_path, *flags, env=s3.env)

    def rewrite(asset, change):
        key = f"{prefix}/v1/assets/{asset}"
        s3.file("PUT", key, change(s3.file("GET", key).ok().body))

    start.rewrite = rewrite
    return start


@each_damage
def test_a_damaged_asset_is_an_error_until_it_is_uploaded_again(start_on_store, damage):
    first = start_on_store()
    asset, expected = first.upload(OBJ), first.render(OBJ, width=32).ok().body
    start_on_store.rewrite(asset, damage)
    server, target = start_on_store(), f"/v1/render?model={asset}&width=32"
    for response in (server.get(target), server.get(f"/v1/assets/{asset}"), server.post("/v1/jobs", b"", model=asset)):
        assert "damaged" in response.problem(500)["detail"]
    assert "damaged" in server.post(f"/v1/assets/{asset}/keep", b"").problem(404)["detail"]
    check_damage_is_reported(server)
    assert server.render(OBJ, width=32).ok().body == expected
    assert server.upload(OBJ) == asset
    assert start_on_store().get(target).ok().body == expected


@pytest.mark.parametrize("damage", [lambda content: content[:3], lambda content: b"0" + content[1:]],
                         ids=["truncated", "flipped"])
def test_a_damaged_expiry_does_not_delete_the_asset(start_server, damage):
    server = start_server()
    asset = server.upload(OBJ, ttl=1000)
    damage_file(server.data_dir / "expires" / asset, damage)
    start_server("--data-dir", server.data_dir).get(f"/v1/assets/{asset}").ok()


def test_an_unreadable_job_record_blocks_no_other_job(start_server):
    server = start_server("--threads", 1)
    blocker, unreadable, intact = start_blocker(server), submit(server, SMALL), submit(server, SMALL)
    record = server.data_dir / "job-queue/open" / unreadable.rpartition("/")[2]
    record.unlink()
    record.mkdir()
    server.request("DELETE", blocker).ok()
    wait_until(lambda: server.get(intact).json()["status"] == "done", 30)
    assert "damaged" in reaches(server, unreadable, "failed")["error"]["detail"]


@each_damage
def test_a_job_with_a_damaged_input_fails_alone(start_replica, tmp_path, damage):
    server = start_replica()
    blocker = start_blocker(server)
    damaged, intact = submit(server, OBJ, width=16), submit(server, OBJ, width=16)
    damage_file(get_blob_path(tmp_path, damaged), damage)
    server.request("DELETE", blocker).ok()
    wait_until(lambda: server.get(intact).json()["status"] == "done", 30)
    error = reaches(server, damaged, "failed")["error"]
    assert error["status"] == 500 and "damaged" in error["detail"]
    check_damage_is_reported(server)
    assert result(server, intact) == start_replica().render(OBJ, width=16).body


def test_a_damaged_job_record_is_not_misread(start_server):
    server = start_server("--threads", 1)
    blocker, job = start_blocker(server), submit(server, SMALL, width=24)
    record = server.data_dir / "job-queue/open" / job.rpartition("/")[2]
    damage_file(record, lambda content: content.replace(b"width\x0024", b"width\x0025"))
    server.request("DELETE", blocker).ok()
    assert "damaged" in reaches(server, job, "failed")["error"]["detail"]


@each_damage
@pytest.mark.parametrize("layout", ["zip", "sheet"])
def test_a_damaged_batch_is_drawn_again(start_server, damage, layout):
    server, options = start_server("--threads", 1), {"views": 192, "width": 24, "layout": layout}
    job = submit(server, SMALL, **options)
    wait_until(get_blob_path(server.data_dir, job, 1).exists)
    server.kill()
    assert not get_blob_path(server.data_dir, job, 32).exists()
    damage_file(get_blob_path(server.data_dir, job, 0), damage)
    server = start_server("--data-dir", server.data_dir)
    assert result(server, job) == server.render(SMALL, **options).ok().body
    check_damage_is_reported(server)


@each_damage
@pytest.mark.parametrize("options", [{}, {"views": 3}], ids=["image", "zip"])
def test_a_damaged_result_is_not_served(start_server, damage, options):
    server = start_server()
    job = submit(server, SMALL, **options)
    result(server, job)
    damage_file(get_blob_path(server.data_dir, job, 0), damage)
    for headers in ({}, {"Range": "bytes=0-9"}):
        assert "damaged" in server.get(f"{job}/result", headers).problem(500)["detail"]
    check_damage_is_reported(server)


def test_every_range_of_a_large_result_is_exact(start_server):
    server = start_server("--max-memory", 40, "--threads", 1)
    job = submit(server, NOISE, **{**LARGE_SET, "views": 5, "width": 300})
    whole, generator = result(server, job), random.Random(16)
    assert len(whole) > 4 << 20 and zipfile.ZipFile(io.BytesIO(whole)).testzip() is None
    for _ in range(40):
        first = generator.randrange(len(whole))
        last = min(first + int(2 ** generator.uniform(0, 22)), len(whole) - 1)
        assert server.get(f"{job}/result", {"Range": f"bytes={first}-{last}"}).body == whole[first:last + 1]


def test_retries_are_limited_and_do_not_block_other_jobs(start_replica, tmp_path):
    server = start_replica("--job-timeout", 5)
    blocker = start_blocker(server)
    unreadable, intact = submit(server, SMALL), submit(server, SMALL)
    get_blob_path(tmp_path, unreadable).unlink()
    get_blob_path(tmp_path, unreadable).mkdir()  # reading it fails, as in an outage of the store
    server.request("DELETE", blocker).ok()
    wait_until(lambda: server.get(intact).json()["status"] == "done", 30)
    assert "64 retries" in reaches(server, unreadable, "failed")["error"]["detail"]


def test_a_job_retains_its_assets_until_it_ends(start_on_store, tmp_path):
    server = start_on_store("--threads", 1)
    blocker = start_blocker(server)
    models = [stl(seed=1), stl(seed=2)]
    expiring, deleted = server.upload(models[0], ttl=3), server.upload(models[1])
    jobs = [submit(server, b"", model=asset, width=16) for asset in (expiring, deleted)]
    assert server.request("DELETE", f"/v1/assets/{deleted}").status == 204
    wait_until(lambda: server.get("/v1/assets").json()["assets"] == [])
    server.get(f"/v1/render?model={deleted}").problem(422)
    server.stop()

    server = start_on_store("--threads", 1)  # sweeps at once, and has an empty cache
    time.sleep(0.3)
    server.request("DELETE", blocker).ok()
    assert [result(server, job) for job in jobs] == [server.render(model, width=16).body for model in models]
    start_on_store()
    wait_until(lambda: not any(tmp_path.glob("assets/*")))


def test_jobs_are_recovered_when_redis_loses_its_data(start_on_s3, redis):
    server = start_on_s3("--redis-url", redis.url, "--threads", 1)
    finished = submit(server, SMALL, views=3)
    expected = result(server, finished)
    cancelled = start_blocker(server)
    server.request("DELETE", cancelled).ok()
    running, queued = start_blocker(server), submit(server, SMALL, views=3)
    redis.ask("FLUSHALL")
    assert result(server, finished) == expected
    assert server.get(cancelled).ok().json()["status"] == "cancelled"
    assert server.request("DELETE", running).ok().json()["status"] == "cancelled"
    assert result(server, queued) == expected


def test_a_result_survives_a_rollback_of_redis(start_server, redis, tmp_path):
    server = start_server("--redis-url", redis.url, "--data-dir", tmp_path, "--threads", 1, "--job-lease", 1)
    blocker, job = start_blocker(server), submit(server, SMALL)
    redis.ask('EVAL "for _, key in ipairs(redis.call(\'KEYS\', \'*\')) do '
              'redis.call(\'COPY\', key, key, \'DB\', 4) end" 0')
    server.request("DELETE", blocker).ok()
    expected = result(server, job)
    wait_until(lambda: not any(get_blob_path(tmp_path, each).exists() for each in (blocker, job)))
    assert redis.ask("SWAPDB 3 4") == b"+OK" and redis.ask("DBSIZE") != b":0"
    wait_until(lambda: redis.ask("SCARD rasterd:open") == b":0")
    assert result(server, job) == expected and server.get(blocker).json()["status"] == "cancelled"


def test_lost_jobs_are_recovered_without_being_polled(start_server, redis, tmp_path):
    flags = ["--redis-url", redis.url, "--data-dir", tmp_path, "--threads", 1]
    server = start_server(*flags)
    start_blocker(server), submit(server, SMALL)
    server.stop()
    redis.ask("FLUSHALL")
    start_server(*flags)
    wait_until(lambda: redis.ask("SCARD rasterd:open") == b":2", 20)


def test_running_jobs_finish_when_redis_is_out_of_memory(start_server, redis, tmp_path):
    flags = ["--redis-url", redis.url, "--data-dir", tmp_path, "--threads", 1, "--job-lease", 2]
    server = start_server(*flags)
    blocker, job = start_blocker(server), submit(server, SMALL, views=3)
    redis.ask("CONFIG SET maxmemory 1")
    server.post("/v1/jobs", SMALL).problem(503)
    start_server(*flags)
    wait_until(lambda: server.get(job).json()["status"] == "done", 30)
    time.sleep(2.5)
    assert redis.ask(f"HGET rasterd:job:{blocker.rpartition('/')[2]} attempts:0") == b"$1\r\n1", "the lease was lost"
    assert server.request("DELETE", blocker).ok().json()["status"] == "cancelled"


def test_keep_does_not_undo_a_concurrent_delete(start_on_store):
    server, generator = start_on_store("--max-cache", 0), random.Random(3)
    with ThreadPoolExecutor(3) as pool:
        for seed in range(4):
            asset = server.upload(stl(200000, seed), ttl=1000)
            server.upload(stl())  # evicts it from the cache, so that `keep` must decode it
            miss_count = server.metric("cache_misses_total")
            keeps = [pool.submit(server.post, f"/v1/assets/{asset}/keep", b"") for _ in range(2)]
            wait_until(lambda: server.metric("cache_misses_total") > miss_count, 10)
            time.sleep(generator.uniform(0, 0.02) * seed)
            assert server.request("DELETE", f"/v1/assets/{asset}").status == 204
            assert {keep.result().status for keep in keeps} <= {200, 404}
            assert server.request("HEAD", f"/v1/assets/{asset}").status == 404


def test_a_job_that_races_a_delete_is_rejected_or_keeps_its_asset(start_on_store):
    server, generator = start_on_store("--max-cache", 0, "--threads", 1), random.Random(4)
    blocker, jobs = start_blocker(server), []
    with ThreadPoolExecutor(1) as pool:
        for seed in range(30):
            asset = server.upload(stl(seed=seed))
            submission = pool.submit(server.post, "/v1/jobs", b"", model=asset, width=8)
            time.sleep(generator.uniform(0, 0.004))
            assert server.request("DELETE", f"/v1/assets/{asset}").status == 204
            if submission.result().status != 422:
                jobs.append(submission.result().headers["Location"])
    server.request("DELETE", blocker).ok()
    for job in jobs:
        result(server, job)


def test_concurrent_keeps_lose_nothing(start_on_store):
    server = start_on_store()
    asset = server.upload(stl(2000), ttl=1000)
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda _: server.post(f"/v1/assets/{asset}/keep", b"").ok(), range(6)))
    assert [(entry["id"], entry["ttl"]) for entry in server.get("/v1/assets").json()["assets"]] == [(asset, None)]


def test_foreign_files_in_the_data_directory_are_left_alone(start_server):
    server = start_server()
    result(server, submit(server, b"", model=server.upload(OBJ), width=16))
    directories = [path for path in server.data_dir.rglob("*") if path.is_dir()]
    paths = [directory / name for directory in directories for name in ("order.stl", "orders")]
    for path in paths:
        path.write_text("1\n")
    restarted = start_server("--data-dir", server.data_dir)
    result(restarted, submit(restarted, SMALL))
    assert [path for path in paths if not path.exists()] == []


def test_an_image_is_cached_no_longer_than_its_assets_live(server):
    asset = server.upload(stl(seed=77), ttl=100)
    target = f"/v1/render?model={asset}&width=16"
    image = server.get(target).ok()
    for response in (image, server.get(target, {"If-None-Match": image.headers["ETag"]})):
        directives, _, max_age = response.headers["Cache-Control"].partition("max-age=")
        assert "must-revalidate" in directives and 0 < int(max_age) <= 100


# Makes one system call fail with ENOSYS, as gVisor does, and then runs the program.
SECCOMP_LAUNCHER = """
import ctypes, os, struct, sys
LOAD_NUMBER, JUMP_IF_EQUAL, RETURN, ERRNO, ALLOW, ENOSYS = 0x20, 0x15, 0x06, 0x50000, 0x7FFF0000, 38
rows = [(LOAD_NUMBER, 0, 0, 0), (JUMP_IF_EQUAL, 0, 1, int(sys.argv[1])), (RETURN, 0, 0, ERRNO | ENOSYS),
        (RETURN, 0, 0, ALLOW)]
code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *row) for row in rows))
prctl, word = ctypes.CDLL(None).prctl, ctypes.c_ulong
assert prctl(38, word(1), word(0), word(0), word(0)) == 0  # PR_SET_NO_NEW_PRIVS
assert prctl(22, word(2), struct.pack("HP", len(rows), ctypes.addressof(code))) == 0  # PR_SET_SECCOMP
os.execv(sys.argv[2], sys.argv[2:])
"""


def test_large_files_are_stored_without_sync_file_range(start_server):
    number = {"x86_64": "277", "aarch64": "84"}[platform.machine()]
    server, model = start_server(launcher=[sys.executable, "-c", SECCOMP_LAUNCHER, number]), stl(100000)
    assert (server.data_dir / "assets" / server.upload(model)).read_bytes() == model
