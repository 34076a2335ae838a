"""Flags, commands, the log, metrics and shutdown."""

import json
import re
import signal
import subprocess
import time

import pytest
from harness import BINARY, PATIENCE, ROOT, Client, environment, wait_until
from workloads import ENDLESS, SMALL, head, receive, send, stl


def run(*arguments, env=None, stdin=b""):
    return subprocess.run([BINARY, *map(str, arguments)], input=stdin, capture_output=True, env=environment(env),
                          timeout=PATIENCE)


def one_line(result):
    assert result.returncode in (1, 2) and result.stderr.count(b"\n") == 1, result.stderr
    return result.stderr.decode()


def test_every_flag_is_in_the_help_and_the_docs():
    assert re.fullmatch(rb"rasterd \d+\.\d+\.\d+\n", run("--version").stdout)
    flags = set(re.findall(r"^  (--[\w-]+)", run("--help").stdout.decode(), re.M))
    documented = set(re.findall(r"`(--[\w-]+)", (ROOT / "docs/deployment.md").read_text()))
    assert "--max-memory" in flags and flags == documented


@pytest.mark.parametrize("arguments, env, named", [
    (["--prot", "1"], {}, "--prot"), (["--port", "eighty"], {}, "--port"), (["--port"], {}, "--port"),
    (["--threads=0"], {}, "--threads"), (["--queue", "1.5"], {}, "--queue"), (["--timeout", "nan"], {}, "--timeout"),
    (["--simd", "mmx"], {}, "--simd"), (["serf"], {}, "--help"), (["render"], {}, "INPUT"),
    (["--api-key", ""], {}, "--api-key"), (["--api-key-file", "/dev/null"], {}, "no key"),
    (["--cors-origin", "https://a.example/"], {}, "--cors-origin"), (["-o", "out.png"], {}, "render"),
    (["--port=0", "--allow-url", "a.example"], {}, "--allow-url"),
    ([], {"RASTERD_MAX_BODY": "1GB"}, "RASTERD_MAX_BODY"), ([], {"PORT": "-1"}, "PORT"),
    (["--port=0", "--redis-url", "redis+sentinel://127.0.0.1"], {}, "--redis-url"),
    (["--port=0", "--s3-url", "http://127.0.0.1/"], {}, "--s3-url"),
    ([], {"RASTERD_API_KEY": ""}, "RASTERD_API_KEY"),
])
def test_a_bad_flag_gets_one_line(arguments, env, named):
    assert named in one_line(run(*arguments, env=env))


def test_a_busy_port_gets_one_line(server):
    assert "in use" in one_line(run("--port", server.port))


def test_a_flag_wins_over_its_variable(start_server):
    server = start_server("--queue=7", env={"RASTERD_QUEUE": "5", "RASTERD_THREADS": "3"})
    assert (server.metric("queue_limit"), server.metric("workers")) == (7, 3)


def test_health_asks_a_running_server(start_server):
    server = start_server()
    assert run("health", env={"PORT": str(server.port), "RASTERD_PORT": "tcp://127.0.0.1:1"}).returncode == 0
    server.stop()
    assert "no server" in one_line(run("health", "--port", server.port))


def test_the_render_command_draws_the_servers_bytes(server, tmp_path):
    (tmp_path / "model").write_bytes(stl(5000))
    expected = server.render(stl(5000), width=40, color="teal").ok().body
    assert run("render", tmp_path / "model", "-o", tmp_path / "out.png", "width=40", "color=teal").returncode == 0
    assert (tmp_path / "out.png").read_bytes() == expected
    assert run("render", "-", "width=40", "color=teal", "-o", "-", stdin=stl(5000)).stdout == expected
    stored = json.dumps({"objects": [{"model": server.upload(stl(5000))}]}).encode()
    assert run("render", "-", "width=40", "color=teal", "-o", "-", "--data-dir", server.data_dir,
               stdin=stored).stdout == expected


def test_the_render_command_draws_a_large_file_as_the_server_does(server, tmp_path):
    large = stl(40000)
    (tmp_path / "model").write_bytes(large)
    assert run("render", tmp_path / "model", "-o", "-", "width=24").stdout == server.render(large, width=24).ok().body
    assert "--max-body" in one_line(run("render", tmp_path / "model", "-o", "-", "--max-body=1"))


def test_the_render_command_says_what_is_wrong(tmp_path):
    out = tmp_path / "out.png"
    assert "No such file" in one_line(run("render", tmp_path / "missing", "-o", out))
    assert "/output/width" in one_line(run("render", "-", "-o", out, stdin=b'{"output": {"width": 0}}'))
    assert "--timeout" in one_line(run("render", "-", "-o", out, "--timeout=0.2", stdin=json.dumps(ENDLESS).encode()))
    assert not out.exists()
    assert "cannot write" in one_line(run("render", "-", "-o", out / "x", stdin=json.dumps(SMALL).encode()))
    assert b"warning" in run("render", "-", "-o", out, "width=8", stdin=b'{"objects": []}').stderr


def test_each_request_has_an_id_a_log_line_and_a_count(start_server):
    server = start_server()
    made = server.render(SMALL, azimuth=12345).ok().headers["X-Request-Id"]
    assert server.get('/a"b\\c', {"X-Request-Id": "lb-17"}).headers["X-Request-Id"] == "lb-17"
    assert server.get("/healthz", {"X-Request-Id": '"}{'}).headers["X-Request-Id"] not in ('"}{', made)
    assert server.metric('requests_total{method="POST",route="/v1/render",status="200"}') == 1
    assert server.metric('phase_seconds_bucket{phase="render",le="+Inf"}') == 1
    assert server.metric('phase_seconds_sum{phase="render"}') > 0
    wait_until(lambda: "/metrics" in server.log())
    lines = {line.get("request_id"): line for line in map(json.loads, server.log().splitlines())}
    assert (lines[made]["method"], lines[made]["path"], lines[made]["status"]) == ("POST", "/v1/render", 200)
    assert (lines["lb-17"]["path"], lines["lb-17"]["status"]) == ('/a"b\\c', 404)


def test_a_log_that_nobody_reads_stops_nothing_and_tells_what_it_lost(tmp_path):
    count, command = 1500, [BINARY, "--port", "0", "--data-dir", tmp_path]
    request = f"GET /{'x' * 200} HTTP/1.1\r\nHost: localhost\r\n".encode()
    with subprocess.Popen(command, stderr=subprocess.PIPE, env=environment()) as process:
        try:
            client = Client(int(re.search(rb":(\d+) with", process.stderr.readline())[1]))
            with client.connect() as connection:
                for _ in range(count):
                    connection.sendall(request + b"\r\n")
                    assert receive(connection).status == 404
        finally:
            process.terminate()
        lines = [json.loads(line) for line in process.stderr]
    [dropped] = [int(line["message"].split()[0]) for line in lines if "dropped" in line.get("message", "")]
    assert dropped > 0 and len(lines) - 1 + dropped == count + 1  # one line says that it is stopping


def test_sigterm_finishes_what_was_accepted(start_server):
    server = start_server("--drain-delay", 2)
    body = json.dumps(SMALL).encode()
    server.get("/readyz").ok()
    with server.connect() as uploading:
        uploading.sendall(head("/v1/render", len(body)) + body[:10])
        server.process.send_signal(signal.SIGTERM)
        began = time.monotonic()
        wait_until(lambda: server.get("/readyz").status == 503)
        expected = server.render(SMALL).ok()
        assert expected.headers["Connection"] == "close"
        wait_until(lambda: server.render(SMALL).headers["Retry-After"])
        assert time.monotonic() - began >= 2
        server.get("/healthz").ok()
        uploading.sendall(body[10:])
        assert receive(uploading).body == expected.body
    assert server.process.wait(PATIENCE) == 0


def test_sigterm_answers_the_whole_queue(start_server):
    server = start_server("--threads", 1)
    connections = [send(server, stl(20000, seed), "/v1/render?width=256") for seed in range(6)]
    server.get("/healthz")
    server.process.send_signal(signal.SIGTERM)
    for connection in connections:
        with connection:
            assert receive(connection).image().size == (256, 256)
    assert server.process.wait(PATIENCE) == 0
