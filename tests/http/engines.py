"""Real Redis and S3 servers on loopback. REDIS_SERVER and WEED name the programs."""

from __future__ import annotations

import http.client
import json
import os
import select
import shutil
import socket
import socketserver
import subprocess
import threading
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from typing import Any

from harness import PATIENCE, Response, wait_until


def find_program(variable: str, name: str) -> str | None:
    found = shutil.which(os.environ.get(variable) or name)
    return found and os.path.abspath(found)


REDIS_SERVER, WEED = find_program("REDIS_SERVER", "redis-server"), find_program("WEED", "weed")
PARTS = ("master", "volume", "filer", "s3")  # of SeaweedFS


def free_ports(count: int) -> list[int]:
    with ExitStack() as stack:
        ports = [stack.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for _ in range(count)]
    return ports


def ask_http(port: int, method: str, target: str, body: bytes | None = None,
             headers: Mapping[str, str] | None = None) -> Response:
    with closing(http.client.HTTPConnection("127.0.0.1", port, timeout=PATIENCE)) as connection:
        connection.request(method, target, body, {"Accept": "application/json", **(headers or {})})
        reply = connection.getresponse()
        return Response(reply.status, reply.headers, reply.read())


class Engine:
    """A server that can be killed, and started again on the same ports and data."""

    def __init__(self, folder: Path, command: Sequence[object]) -> None:
        self.folder = folder
        self.command = [str(word) for word in command]
        self.start()

    def answers(self) -> bool:
        raise NotImplementedError

    def start(self) -> None:
        # A package that is only unpacked has its libraries beside it.
        libraries = ":".join(map(str, Path(self.command[0]).parent.parent.glob("lib/*-linux-gnu")))
        with (self.folder / "log").open("ab") as log:
            self.process = subprocess.Popen(self.command, stdout=log, stderr=log, cwd=self.folder,
                                            env={"HOME": str(self.folder), "LD_LIBRARY_PATH": libraries})
        try:
            wait_until(self._is_up)
        except BaseException:
            self.kill()
            raise

    def _is_up(self) -> bool:
        assert self.process.poll() is None, (self.folder / "log").read_text()[-2000:]
        with suppress(ConnectionError):
            return self.answers()
        return False

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()


class Redis(Engine):
    def __init__(self, folder: Path, *extra_flags: object) -> None:
        [self.port] = free_ports(1)
        self.url = f"redis://:open%40sesame@127.0.0.1:{self.port}/3"
        super().__init__(folder, [REDIS_SERVER, "--bind", "127.0.0.1", "--port", self.port, "--save", "",
                                  "--appendonly", "yes", "--requirepass", "open@sesame", *extra_flags])

    def ask(self, command: str) -> bytes:
        """The reply to an inline command, in Redis's protocol."""
        with socket.create_connection(("127.0.0.1", self.port)) as connection:
            connection.sendall(f"AUTH open@sesame\r\nSELECT 3\r\n{command}\r\nQUIT\r\n".encode())
            return connection.makefile("rb").read().removeprefix(b"+OK\r\n" * 2).removesuffix(b"+OK\r\n").strip()

    def answers(self) -> bool:
        return self.ask("PING") == b"+PONG"


class Forwarder(socketserver.ThreadingTCPServer):
    """Passes each new connection on to the loopback port that `target` names at that moment."""

    daemon_threads = True

    def __init__(self, target: int) -> None:
        super().__init__(("127.0.0.1", 0), socketserver.BaseRequestHandler)
        self.target, self.port = target, self.server_address[1]
        threading.Thread(target=self.serve_forever, args=[0.01]).start()

    def finish_request(self, request: Any, client_address: Any) -> None:
        with socket.create_connection(("127.0.0.1", self.target)) as onward, suppress(ConnectionError):
            while data := (ready := select.select([request, onward], [], [])[0][0]).recv(1 << 16):
                (onward if ready is request else request).sendall(data)

    def server_close(self) -> None:
        self.shutdown()
        super().server_close()


class SeaweedFS(Engine):
    """Its S3 gateway checks signatures. The tests look behind it through the filer, which does not."""

    env = {"AWS_ACCESS_KEY_ID": "rasterd", "AWS_SECRET_ACCESS_KEY": "not/a+secret", "AWS_SESSION_TOKEN": "",
           "no_proxy": "*"}

    def __init__(self, folder: Path) -> None:
        names = [f"{part}.port{kind}" for part in PARTS for kind in ("", ".grpc")]
        self.ports = ports = dict(zip(names, free_ports(len(names))))
        self.endpoint = f"http://127.0.0.1:{ports['s3.port']}"
        key = {"accessKey": self.env["AWS_ACCESS_KEY_ID"], "secretKey": self.env["AWS_SECRET_ACCESS_KEY"]}
        identity = {"name": "rasterd", "credentials": [key], "actions": ["Read", "Write", "List"]}
        (folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
        # It would take 15 s to make a second volume.
        (folder / "master.toml").write_text("[master.volume_growth]\ncopy_1 = 1\n")
        super().__init__(folder, [
            WEED, "server", "-dir=.", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false",
            "-master.raftHashicorp", "-master.volumeSizeLimitMB=512", "-volume.max=8", "-volume.minFreeSpace=0",
            "-filer.localSocket=filer.sock", "-s3", "-s3.config=s3.json", "-s3.ip.bind=127.0.0.1",
            "-s3.localSocket=s3.sock", "-s3.port.iceberg=0", *(f"-{name}={port}" for name, port in ports.items())])

    def answers(self) -> bool:
        ask_http(self.ports["s3.port"], "GET", "/")
        return self.file("PUT", "ready", bytes(9999)).status == 201

    def kill(self) -> None:
        super().kill()
        for part in PARTS:
            Path(f"/tmp/seaweedfs-{part}-grpc-{self.ports[f'{part}.port.grpc']}.sock").unlink(missing_ok=True)

    def file(self, method: str, key: str, body: bytes | None = None) -> Response:
        """A request to the filer, about a key of the bucket "shop"."""
        return ask_http(self.ports["filer.port"], method, f"/buckets/shop/{key}", body)

    def names(self, folder: str) -> list[str]:
        listing = self.file("GET", f"{folder}/?limit=9999")
        entries = listing.json()["Entries"] if listing.status == 200 else None
        return [entry["FullPath"].rpartition("/")[2] for entry in entries or []]
