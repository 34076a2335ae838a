"""Times a 36-view turntable beside 36 single requests for the same cameras and the same stored model.

Usage: turntable.py [MODEL [WIDTH]]. Fails if the turntable is the slower per view.
"""

import io
import json
import sys
import tempfile
import time
import zipfile
from collections.abc import Callable
from pathlib import Path

from harness import Server
from workloads import stl

VIEWS, ROUNDS = 36, 5
LIGHTINGS: dict[str, dict[str, object]] = {
    "studio": {},
    "fixed light": {"lights": [{"type": "ambient", "intensity": 0.2},
                               {"type": "directional", "direction": [1, -2, -1]}]},
}


def processor_seconds(server: Server) -> float:
    threads = Path(f"/proc/{server.process.pid}/task").glob("*/schedstat")
    return sum(int(thread.read_text().split()[0]) for thread in threads) / 1e9


def cost(server: Server, send: Callable[[], object]) -> tuple[float, float]:
    """Milliseconds per view, on the clock and of the server's processor time."""
    began, used = time.perf_counter(), processor_seconds(server)
    send()
    return (time.perf_counter() - began) * 1e3 / VIEWS, (processor_seconds(server) - used) * 1e3 / VIEWS


def compare(server: Server, name: str, scene: dict[str, object]) -> bool:
    with zipfile.ZipFile(io.BytesIO(server.render(scene, views=VIEWS).ok().body)) as archive:
        cameras = json.loads(archive.read("cameras.json"))
    together, apart = [], []
    for _ in range(ROUNDS):
        together.append(cost(server, lambda: server.render(scene, views=VIEWS).ok()))
        apart.append(cost(server, lambda: [server.render({**scene, "camera": each}).ok() for each in cameras]))
    for i, measure in enumerate(["clock", "processor"]):
        one, many = min(each[i] for each in together), min(each[i] for each in apart)
        print(f"{name:12} {measure:10} turntable {one:7.2f} ms   single {many:7.2f} ms   ratio {one / many:.2f}")
    return min(together)[0] <= min(apart)[0]


def main() -> None:
    model = Path(sys.argv[1]).read_bytes() if len(sys.argv) > 1 else stl(50000)
    width = int(sys.argv[2]) if len(sys.argv) > 2 else 512
    with tempfile.TemporaryDirectory() as folder:
        server = Server(Path(folder))
        try:
            scene = {"objects": [{"model": server.upload(model)}], "output": {"width": width}}
            passed = [compare(server, name, {**scene, **lighting}) for name, lighting in LIGHTINGS.items()]
        finally:
            server.stop()
    sys.exit(not all(passed))


if __name__ == "__main__":
    main()
