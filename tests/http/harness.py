"""Starts the real binary and talks to it. RASTERD_BINARY names the binary; the default is build/rasterd."""

from __future__ import annotations

import http.client
import io
import json
import os
import re
import signal
import socket
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import urlencode

from PIL import Image
from spec import check_response

ROOT = Path(__file__).resolve().parents[2]
BINARY = ROOT / os.environ.get("RASTERD_BINARY", "build/rasterd")
SANITIZED = BINARY.exists() and b"san_init" in BINARY.read_bytes()
PATIENCE = 120  # seconds; only a hang takes this long

T = TypeVar("T")


def wait_until(condition: Callable[[], T | None], seconds: float = PATIENCE) -> T:
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"still waiting after {seconds} s"
        time.sleep(0.005)
    return result


def environment(extra: Mapping[str, str] | None = None) -> dict[str, str]:
    """This process's variables without those that configure rasterd."""
    kept = {name: value for name, value in os.environ.items() if not re.match("RASTERD_|PORT$", name)}
    # Without TZ, each mktime in libzip reloads the zone under a glibc lock that ThreadSanitizer cannot see.
    return {"TZ": "UTC", **kept, **(extra or {})}


def multipart(parts: Mapping[str, bytes]) -> bytes:
    """A form as `curl -F` sends it. The part named "scene" is a field, and the others are files."""
    body = b""
    for name, content in parts.items():
        names = 'name="scene"' if name == "scene" else f'name="file"; filename="{name}"'
        body += f"--b0undary\r\nContent-Disposition: form-data; {names}\r\n\r\n".encode() + content + b"\r\n"
    return body + b"--b0undary--\r\n"


@dataclass
class Response:
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    def json(self) -> Any:
        return json.loads(self.body)

    def ok(self) -> Response:
        assert self.status == 200, f"{self.status}: {self.body[:600]!r}"
        return self

    def image(self) -> Image.Image:
        """The picture of a successful response."""
        return Image.open(io.BytesIO(self.ok().body))

    def problem(self, status: int) -> Any:
        """The problem+json document of a response that must have this status."""
        assert self.status == status, f"{self.status}: {self.body[:600]!r}"
        assert self.headers["Content-Type"] == "application/problem+json"
        assert self.json()["status"] == status
        return self.json()


class Client:
    """Makes each request on a connection of its own, so threads may share one."""

    def __init__(self, port: int, headers: Mapping[str, str] | None = None) -> None:
        self.port = port
        self.headers = dict(headers or {})  # sent with every request
        self.url = f"http://127.0.0.1:{port}"

    def with_key(self, key: str) -> Client:
        return Client(self.port, {"Authorization": f"Bearer {key}"})

    def request(self, method: str, target: str, body: Any = None, headers: Mapping[str, str] | None = None) -> Response:
        """A dict or a list as the body is sent as JSON. Every response must be one that openapi.yaml describes."""
        if isinstance(body, (dict, list)):
            body = json.dumps(body)
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE)
        try:
            connection.request(method, target, body.encode() if isinstance(body, str) else body,
                               {**self.headers, **(headers or {})})
            reply = connection.getresponse()
            response = Response(reply.status, reply.headers, reply.read())
        finally:
            connection.close()
        check_response(method, target, response.status, response.headers, response.body)
        return response

    def get(self, target: str, headers: Mapping[str, str] | None = None) -> Response:
        return self.request("GET", target, None, headers)

    def post(self, path: str, body: Any, **options: Any) -> Response:
        """Keyword arguments become query options; write a dotted one as `**{"render.antialias": "none"}`."""
        return self.request("POST", f"{path}?{urlencode(options)}" if options else path, body)

    def render(self, body: Any, **options: Any) -> Response:
        return self.post("/v1/render", body, **options)

    def stats(self, body: Any, **options: Any) -> Any:
        return self.post("/v1/stats", body, **options).ok().json()

    def upload(self, body: bytes, **options: Any) -> str:
        """Stores an asset, and returns its id."""
        return str(self.post("/v1/assets", body, **options).ok().json()["id"])

    def connect(self) -> socket.socket:
        return socket.create_connection(("127.0.0.1", self.port), timeout=PATIENCE)

    def metric(self, name: str) -> float:
        """A sample of /metrics, named with its labels but without "rasterd_"; 0 if there is none."""
        found = re.search(rf"^rasterd_{re.escape(name)} (\S+)$", self.get("/metrics").body.decode(), re.M)
        return float(found[1]) if found else 0


class Server(Client):
    """A rasterd on a free port, with its log and its data in `folder`. Later flags override earlier ones."""

    def __init__(self, folder: Path, flags: Sequence[object] = (), env: Mapping[str, str] | None = None,
                 launcher: Sequence[str] = ()) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.data_dir = folder / "data"
        self.log_path = folder / "log"
        command = [*launcher, BINARY, "--port", 0, "--data-dir", self.data_dir, *flags]
        with self.log_path.open("wb") as log:
            self.process = subprocess.Popen([str(word) for word in command], stderr=log, env=environment(env))
        super().__init__(wait_until(self._announced_port))

    def _announced_port(self) -> int | None:
        assert self.process.poll() is None, self.log()
        found = re.search(r"listens on http://\S+:(\d+) ", self.log())
        return int(found[1]) if found else None

    def log(self) -> str:
        return self.log_path.read_text(errors="replace")

    def memory(self, field: str = "VmRSS") -> float:
        """Resident MiB; VmHWM is the peak."""
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(status.split(f"{field}:")[1].split()[0]) / 1024

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()

    def stop(self) -> None:
        """Ends the server, and fails if it crashed or printed anything but its log, such as a sanitizer's report."""
        killed = self.process.returncode == -signal.SIGKILL
        self.process.terminate()
        try:
            self.process.wait(PATIENCE)
        finally:
            self.kill()
        report = "\n".join(line for line in self.log().splitlines() if not line.startswith('{"time":'))
        assert not report, report
        assert killed or self.process.returncode == 0, f"exit status {self.process.returncode}"
