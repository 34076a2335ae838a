"""How soon a new server draws, and how much memory it holds."""

from __future__ import annotations

import time
from argparse import Namespace
from contextlib import ExitStack
from pathlib import Path

import numpy as np
from harness import wait_until
from measure import Rasterd, check_drawn, ms_since, rasterd
from scenes import CASES, Json
from tables import at_most, print_table

STUDIO = {"objects": [{"shape": "torus", "material": {"color": "tomato"}}]}
HUGE_SIDE = 8192


def first_picture() -> tuple[float, float]:
    """The milliseconds from exec to the picture, and the MB that the server held before the request."""
    start = time.perf_counter()
    with rasterd() as server:
        resident = server.resident_mb()
        png = server.timed(STUDIO, "width=256").png
        ms = ms_since(start)
    check_drawn("rasterd", png, 256)
    return ms, resident


def settle(server: Rasterd) -> None:
    """Waits until the server has given back the blocks that it keeps for the next request."""
    wait_until(lambda: server.metric("memory_recycled_bytes") < 1e6)


def frame_mb(server: Rasterd, scene: Json, query: str) -> float:
    """How far the frame lifts the resident memory of a settled server."""
    Path(f"/proc/{server.process.pid}/clear_refs").write_text("5")  # forgets the peak so far
    before = server.resident_mb()
    server.timed(scene, query)
    return server.peak_mb() - before


def run(options: Namespace) -> None:
    start_ms, new_mb = np.median([first_picture() for _ in range(options.runs)], 0)
    figures = {"exec to the first studio picture at 256², ms": at_most(start_ms, 100)}
    figures["idle, just started, MB"] = at_most(new_mb, 30)
    with ExitStack() as stack:
        servers = {name: stack.enter_context(rasterd()) for name in ["studio", *CASES]}
        scenes = {name: servers[name].stored(make(np.random.default_rng(1))).scene for name, make in CASES.items()}
        scenes["studio"] = STUDIO
        for name, server in servers.items():
            server.timed(scenes[name], "width=16&height=16")  # so that the assets are decoded
        for name, server in servers.items():
            settle(server)
            peak = frame_mb(server, scenes[name], "width=1920&height=1080")
            figures[f"1080p beyond its assets, {name}, MB"] = at_most(peak, 64)
        server = servers["studio"]
        settle(server)
        peak = frame_mb(server, STUDIO, f"width={HUGE_SIDE}")
        pixels_mb = 4 * HUGE_SIDE**2 / 1e6
        figures[f"8192² studio frame ({peak:.0f} MB) over its 8-bit pixels"] = at_most(peak / pixels_mb, 1.25)
        settle(server)
        figures["idle after that, MB"] = at_most(server.resident_mb(), 30)
    print_table([{"Footprint": name, "Figure": figure} for name, figure in figures.items()])
