"""Records what a release stores, as the fixture tests/releases/VERSION.tar.gz that tests/http/test_releases.py opens.

Run `make record-release` in a checkout of the release, and commit the archive. It is never rewritten.
The archive holds:
  directory/   data/ is a --data-dir
  replicated/  redis/ is a Redis server's directory, and objects/ holds the keys under an --s3-url
  examples/    the scenes of docs/examples
Each of the first two also holds manifest.json: the ids, and the SHA-256 and headers of each result as it was served.
"""

from __future__ import annotations

import hashlib
import json
import shutil
import subprocess
import tarfile
import tempfile
from pathlib import Path
from typing import Any

from engines import Redis, SeaweedFS
from harness import BINARY, ROOT, Server, wait_until
from jobs import result, submit
from workloads import SMALL, stl

MAX_JOB_TTL = 10**9


def record_result(server: Server, body: Any, **options: Any) -> dict[str, Any]:
    job = submit(server, body, **options)
    content = result(server, job)
    headers = server.get(f"{job}/result").headers
    return {"path": job, "sha256": hashlib.sha256(content).hexdigest(),
            "headers": {name: headers[name] for name in ("Content-Type", "ETag", "Rasterd-Camera") if name in headers}}


def populate(server: Server, output_directory: Path) -> None:
    """Stores an asset, finishes two jobs, and kills the server in the middle of a third."""
    asset = server.upload(stl(20))
    results = [record_result(server, SMALL), record_result(server, SMALL, views=3, width=24, **{"pass": "color,depth"})]
    scene, options = {"objects": [{"model": asset}]}, {"views": 24, "width": 24}
    job = submit(server, scene, **options)
    wait_until(lambda: bool(server.get(job).json()["progress"] > 0.4))
    assert server.get(job).json()["progress"] < 0.8, "the job ran too fast; record again"
    server.kill()
    manifest = {"asset": asset, "results": results, "unfinished": {"path": job, "scene": scene, "options": options}}
    (output_directory / "manifest.json").write_text(json.dumps(manifest, indent=1))


def record_directory(output_directory: Path) -> None:
    server = Server(output_directory, ["--threads", 1, "--job-ttl", MAX_JOB_TTL])
    populate(server, output_directory)
    server.log_path.unlink()


def record_replicated(output_directory: Path, scratch: Path) -> None:
    (output_directory / "redis").mkdir(parents=True)
    redis, s3 = Redis(output_directory / "redis"), SeaweedFS(scratch)
    try:
        flags = ["--threads", 1, "--job-ttl", MAX_JOB_TTL, "--redis-url", redis.url, "--s3-url", f"{s3.endpoint}/shop"]
        populate(Server(scratch / "server", flags, s3.env), output_directory)
        for prefix in ("v1/assets", "v1/jobs"):
            (output_directory / "objects" / prefix).mkdir(parents=True)
            for name in s3.names(prefix):
                (output_directory / "objects" / prefix / name).write_bytes(s3.file("GET", f"{prefix}/{name}").ok().body)
    finally:
        redis.kill()
        s3.kill()
    (output_directory / "redis/log").unlink()


def main() -> None:
    version = subprocess.check_output([BINARY, "--version"], text=True).split()[1]
    with tempfile.TemporaryDirectory() as content, tempfile.TemporaryDirectory() as scratch:
        record_directory(Path(content, "directory"))
        record_replicated(Path(content, "replicated"), Path(scratch))
        shutil.copytree(ROOT / "docs/examples", Path(content, "examples"))
        with tarfile.open(ROOT / f"tests/releases/{version}.tar.gz", "x:gz") as archive:
            archive.add(content, ".")


if __name__ == "__main__":
    main()
