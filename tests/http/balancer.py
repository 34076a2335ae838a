"""nginx with docker/nginx.conf, in which only the addresses and the scratch folder are changed."""

from __future__ import annotations

import os
import re
import socket
import subprocess
from collections.abc import Sequence
from pathlib import Path

from harness import ROOT, Client, wait_until


class Balancer(Client):
    def __init__(self, folder: Path, replicas: Sequence[Client]) -> None:
        with socket.create_server(("127.0.0.1", 0)) as placeholder:
            super().__init__(placeholder.getsockname()[1])
        ports = iter(replica.port for replica in replicas)
        text = (ROOT / "docker/nginx.conf").read_text().replace("/tmp/", f"{folder}/")
        text, count = re.subn(r"server [\d.]+:8080", lambda _: f"server 127.0.0.1:{next(ports)}", text)
        assert count == len(replicas)
        (folder / "nginx.conf").write_text(text.replace("listen 8080", f"listen 127.0.0.1:{self.port}"))
        # Workers that root starts would otherwise run as nobody, who cannot enter the folder.
        settings = "daemon off;" + ("user root;" if os.geteuid() == 0 else "")
        self.log_path = folder / "nginx.log"
        with self.log_path.open("wb") as log:
            command = [os.environ.get("NGINX", "nginx"), "-e", "stderr", "-c", f"{folder}/nginx.conf", "-g", settings]
            self.process = subprocess.Popen(command, stdout=log, stderr=log)
        wait_until(lambda: self.process.poll() is not None or (folder / "nginx.pid").exists())
        assert self.process.poll() is None, self.log_path.read_text()

    def __enter__(self) -> Balancer:
        return self

    def __exit__(self, *_: object) -> None:
        self.process.terminate()
        self.process.wait()
