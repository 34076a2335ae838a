"""Jobs. What does not depend on the queue is tested on the directory, and the rest on Redis too."""

import io
import json
import time
import zipfile

from harness import multipart, wait_until
from jobs import events, reaches, result, submit
from workloads import ENDLESS, LARGE_SET, NOISE, SMALL, stl


def blobs(data_dir):
    return list(data_dir.glob("job-store/jobs/*"))


def test_any_replica_gives_the_bytes_of_a_direct_request(start_replica, tmp_path):
    first, second = start_replica(), start_replica()
    form = multipart({"scene": json.dumps({**SMALL, "objects": [{"model": "a.stl"}]}).encode(), "a.stl": stl()})
    requests = [(SMALL, {}), (form, {"width": 20}), (b"", {"model": first.upload(stl()), "width": 24, "color": "red"}),
                ({**SMALL, "objects": []}, {}), (SMALL, {"views": 2}), (SMALL, {"views": 37, "width": 16}),
                (SMALL, {"views": 3, "output.layout": "sheet"}), (SMALL, {"pass": "depth"})]
    for body, options in requests:
        job = submit(first, body, **options)
        state = reaches(second, job, "done")
        fetched, direct = second.get(f"{job}/result").ok(), first.render(body, **options).ok()
        assert fetched.body == direct.body and state["progress"] == 1
        for name in {"Content-Type", *(name for name in direct.headers if name.startswith("Rasterd-"))}:
            assert fetched.headers[name] == direct.headers[name]
        assert len(state["warnings"]) == int(direct.headers.get("Rasterd-Warnings", 0))
    wait_until(lambda: len(blobs(tmp_path)) == len(requests) + 2 + 32)  # a zip stays in its batches
    assert first.request("DELETE", job).ok().json()["status"] == "done"
    assert first.request("DELETE", f"{job}/result").status == 204
    second.get(f"{job}/result").problem(404)


def test_a_result_may_be_larger_than_the_memory(server, start_server):
    small = start_server("--max-memory", 20, "--threads", 1)
    job = submit(small, NOISE, **LARGE_SET)
    whole = result(small, job)
    assert len(whole) > 20 << 20 and whole == server.render(NOISE, **LARGE_SET).ok().body
    assert zipfile.ZipFile(io.BytesIO(whole)).testzip() is None
    with small.connect() as impatient:
        impatient.sendall(f"GET {job}/result HTTP/1.1\r\nHost: localhost\r\n\r\n".encode())
        impatient.makefile("rb").read(5 << 20)
    assert small.request("HEAD", f"{job}/result").headers["Content-Length"] == str(len(whole))
    assert small.get(f"{job}/result", {"Range": "bytes=1234567-"}).body == whole[1234567:]
    assert small.request("DELETE", f"{job}/result").status == 204 and not blobs(small.data_dir)
    small.request("DELETE", f"{job}/result").problem(404)


def test_a_result_can_be_fetched_in_ranges(server):
    job = submit(server, SMALL, views=3)
    whole, target = result(server, job), f"{job}/result"
    size, tag = len(whole), server.get(target).headers["ETag"]
    for text, first, end in [("0-0", 0, 1), ("10-", 10, size), ("-22", size - 22, size), ("-" + "9" * 30, 0, size),
                             (f"99-{size // 2}", 99, size // 2 + 1), ("5-" + "9" * 30, 5, size)]:
        part = server.get(target, {"Range": f"bytes={text}", "If-Range": tag})
        assert (part.status, part.body) == (206, whole[first:end])
        assert part.headers["Content-Range"] == f"bytes {first}-{end - 1}/{size}"
    for text in ["bytes=0-1,5-6", "bytes=9-2", "bytes=-", "bytes=", "lines=0-1"]:
        assert server.get(target, {"Range": text}).ok().body == whole
    assert server.get(target, {"Range": "bytes=0-0", "If-Range": '"other"'}).ok().body == whole
    for text in [f"{size}-", "-0"]:
        refusal = server.get(target, {"Range": f"bytes={text}"})
        assert refusal.problem(416) and refusal.headers["Content-Range"] == f"bytes */{size}"


def test_the_blobs_of_a_job_go_when_it_expires_and_not_before(start_replica, tmp_path):
    server = start_replica("--job-ttl", 1)
    brief = submit(server, SMALL, views=3)
    reaches(server, brief, "done")
    endless = submit(server, ENDLESS)
    wait_until(lambda: server.get(brief).status == 404)
    time.sleep(0.2)
    start_replica("--job-ttl", 1, "--timeout", 0.1)  # which sweeps at once
    wait_until(lambda: [blob.name for blob in blobs(tmp_path)] == [endless.rpartition("/")[2]])


def test_a_bad_request_is_refused_at_once(server):
    assert server.post("/v1/jobs", {"output": {"width": 0}}).problem(422)["pointer"] == "/output/width"
    server.post("/v1/jobs", b'{"objects').problem(400)
    for target in ["0" * 64, "0" * 64 + "/result", "0" * 64 + "/events", "..%2Fformat", "0/other", "/result"]:
        server.get(f"/v1/jobs/{target}").problem(404)


def test_the_end_of_a_job_is_told_without_waiting_for_the_next_look(start_server):
    server, waits = start_server(), []
    for _ in range(9):
        job = submit(server, ENDLESS)
        stream = events(server, job)
        next(event for event in stream if event["status"] == "running")
        server.request("DELETE", job).ok()
        start = time.monotonic()
        assert list(stream)[-1]["status"] == "cancelled"
        waits.append(time.monotonic() - start)
    assert min(waits) < 0.04  # "running" came with a look, and the next is 0.1 s later


def test_events_follow_the_progress(start_replica):
    server = start_replica()
    blocker, job = submit(server, ENDLESS), submit(server, SMALL, views=2000, width=16)
    stream = events(server, job)
    assert next(stream)["status"] == "queued"
    server.request("DELETE", blocker).ok()
    *during, last = stream
    progress = [event["progress"] for event in during]
    assert {event["status"] for event in during} == {"running"} and progress == sorted(set(progress))
    assert 0 < progress[-1] < 1 and last == server.get(job).json() and last["status"] == "done"
    assert list(events(server, job)) == [last]
    last_id = server.get(f"{job}/events").body.splitlines()[0].decode().removeprefix("id: ")
    assert server.get(f"{job}/events", {"Last-Event-ID": last_id}).status == 204


def test_streams_are_bounded_and_end_with_their_client_or_server(start_server):
    server = start_server("--max-connections", 4, "--threads", 1)
    job = submit(server, ENDLESS)
    reaches(server, job, "running")
    streams = [events(server, job) for _ in range(2)]
    assert [next(stream)["status"] for stream in streams] == ["running"] * 2
    assert "--max-connections" in server.get(f"{job}/events").problem(503)["detail"]
    streams[0].close()
    wait_until(lambda: server.metric('requests_total{method="GET",route="/v1/jobs/{id}/events",status="200"}'))
    with server.connect() as connection:
        connection.sendall(f"HEAD {job}/events HTTP/1.1\r\nHost: localhost\r\n\r\n".encode())
        headers, _, body = connection.makefile("rb").read().partition(b"\r\n\r\n")
        assert headers.startswith(b"HTTP/1.1 200") and b"Content-Length" not in headers and body == b""
    server.stop()
    assert list(streams[1]) == []


def test_cancelling_stops_the_work_and_keeps_nothing(start_replica, tmp_path):
    worker = start_replica("--max-jobs", 2)
    running, queued = submit(worker, ENDLESS), submit(worker, SMALL, views=5)
    reaches(worker, running, "running")
    assert "--max-jobs" in worker.post("/v1/jobs", SMALL).problem(503)["detail"]
    wait_until(lambda: worker.metric("jobs_open") == 2)
    for job in (queued, running, running):
        assert worker.request("DELETE", job).ok().json()["status"] == "cancelled"
    assert "cancelled" in worker.get(f"{running}/result").problem(409)["detail"]
    result(worker, submit(worker, SMALL))
    wait_until(lambda: len(blobs(tmp_path)) == 1)


def test_a_job_has_its_own_deadline_and_is_kept_for_a_time(start_replica):
    server = start_replica("--timeout", 1, "--job-timeout", 1.2, "--job-ttl", 1)
    began = time.monotonic()
    job = submit(server, {**ENDLESS, "objects": ENDLESS["objects"][:1000]})
    error = reaches(server, job, "failed")["error"]
    assert error["status"] == 504 and "--job-timeout" in error["detail"] and time.monotonic() - began >= 1.2
    wait_until(lambda: server.get(job).status == 404)
    assert time.monotonic() - began >= 2.2


def test_the_deadline_is_for_all_of_a_jobs_tasks(start_replica):
    server = start_replica("--job-timeout", 0.2)
    assert reaches(server, submit(server, SMALL, views=1000, width=256), "failed")["error"]["status"] == 504


def test_a_job_outlives_its_process_but_may_not_keep_killing(start_replica):
    server = start_replica()
    deadly, harmless = submit(server, ENDLESS), submit(server, SMALL, views=3)
    for ending in ("stop", "kill", "kill", "kill"):
        wait_until(lambda: server.metric("memory_used_bytes") > 8 << 20)
        assert server.get(deadly).json()["status"] == "running"
        getattr(server, ending)()
        server = start_replica()
    assert "3 processes died" in reaches(server, deadly, "failed")["error"]["detail"]
    assert result(server, harmless) == server.render(SMALL, views=3).body


def test_jobs_give_way_to_requests(start_server):
    server = start_server("--threads", 1, "--queue", 1)
    jobs = [submit(server, ENDLESS) for _ in range(3)]
    reaches(server, jobs[0], "running")
    for _ in range(5):
        queue_ms = float(server.render(SMALL).ok().headers["Server-Timing"].split(",")[0].partition("=")[2])
        assert queue_ms < 1000
    assert server.metric("queue_length") == server.metric("requests_running") == 0


def test_a_full_store_refuses_a_job(start_server):
    server = start_server("--max-job-store", 1)
    assert "--max-job-store" in server.post("/v1/jobs", stl(30000)).problem(507)["detail"]
    error = reaches(server, submit(server, SMALL, width=600, format="npy", **{"pass": "depth"}), "failed")["error"]
    assert error["status"] == 507


def test_a_job_of_another_format_is_failed_and_not_misread(start_server):
    server = start_server("--threads", 1)
    _, job = submit(server, ENDLESS), submit(server, SMALL)
    server.stop()
    blocker, ticket = sorted(server.data_dir.glob("job-queue/open/*"))
    blocker.unlink()
    assert ticket.read_bytes().startswith(b"1\n1\0")
    ticket.write_bytes(b"1\n2" + ticket.read_bytes()[3:])
    assert "format 1" in reaches(start_server("--data-dir", server.data_dir), job, "failed")["error"]["detail"]
