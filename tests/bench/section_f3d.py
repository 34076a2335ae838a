"""A binary STL that neither side has seen, from file to PNG, beside F3D under Xvfb."""

from __future__ import annotations

import os
import subprocess
import tempfile
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from files import retitled, stl_bytes
from harness import BINARY
from measure import check_drawn, descendants, elapsed_ms, keep_picture, medians, rasterd, sampled_peak_mb
from scenes import scanned
from tables import Row, at_least, print_table

SIDE, TRIANGLES = 512, 1e6


@contextmanager
def x_server() -> Iterator[tuple[int, str]]:
    """Its process id and its display."""
    command = ["Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-noreset", "-screen", "0", "1024x768x24"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as xvfb:
        try:
            if not xvfb.stdout or not (number := xvfb.stdout.readline().strip()):
                raise SystemExit("Xvfb did not start")
            yield xvfb.pid, f":{number}"
        finally:
            xvfb.terminate()


def compare(name: str, stl: bytes, options: Namespace) -> Row:
    with tempfile.TemporaryDirectory() as folder, x_server() as (xvfb, display), rasterd() as server:
        Path(folder, "model.stl").write_bytes(stl)

        def command_ms(*words: str) -> float:
            environment = {**os.environ, "DISPLAY": display, "LIBGL_ALWAYS_SOFTWARE": "1"}
            return elapsed_ms(lambda: subprocess.run(words, cwd=folder, env=environment, check=True))

        def f3d() -> float:
            return command_ms("f3d", "model.stl", "--dry-run", "--output=f3d.png", f"--resolution={SIDE},{SIDE}")

        def render() -> float:
            return command_ms(str(BINARY), "render", "model.stl", "-o", "rasterd.png", f"width={SIDE}")

        # The first run warms each side up, and shows what memory one takes.
        peer_mb = sampled_peak_mb(lambda: set(descendants(os.getpid())) - {xvfb, server.process.pid}, f3d)
        server.timed(retitled(stl), f"width={SIDE}")
        own_mb = server.peak_mb()
        peer_ms, own_ms = np.median([(f3d(), render()) for _ in range(options.runs)], 0)
        ms = medians(server.timed(retitled(stl), f"width={SIDE}") for _ in range(options.runs))
        for maker in "f3d", "rasterd":
            png = Path(folder, f"{maker}.png").read_bytes()
            keep_picture(options.pictures, f"stl-{maker}", png)
            check_drawn(maker, png, SIDE)
    return {
        "New STL at 512²": name,
        "F3D ms": peer_ms,
        "`rasterd render` ms": own_ms,
        "Its ratio": at_least(peer_ms / own_ms, 5),
        "Request ms": ms["request"],
        "Request ratio": at_least(peer_ms / ms["request"], 5),
        "F3D MB": peer_mb,
        "Server MB": own_mb,
    }


def run(options: Namespace) -> None:
    mesh = scanned(TRIANGLES * options.size)
    corners = mesh.positions[mesh.indices]
    version = subprocess.check_output(["f3d", "--version"], text=True).splitlines()[0]
    print(f"Peer: {version}. Model: {len(corners):,} triangles.\n")
    orders = {"in order": corners, "shuffled": np.random.default_rng(1).permutation(corners)}
    print_table([compare(name, stl_bytes(order), options) for name, order in orders.items()])
