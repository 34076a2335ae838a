"""What ten times the work costs, and what hidden work costs."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from measure import keep_picture, medians, rasterd
from scenes import GREY, Case, ball, crowd, floor, paint, place, scanned, stage, surface
from tables import Row, at_most, cell, print_table

FULL_HD = 1920, 1080


def triangles(count: int, rng: np.random.Generator) -> Case:
    return Case(stage(FULL_HD, (1.6, 1.2, 2.6), (0, 0, 0), [place("scan", paint(rng))]), {"scan": scanned(count)})


def objects(count: int, rng: np.random.Generator) -> Case:
    """Balls of 96 triangles, all in view and smaller the more there are, with a shadow map."""
    places = rng.uniform((-8, 0, -8), (8, 1, 8), (count, 3)).round(3)
    balls = [place("ball", paint(rng), at, round(6 / count**0.5, 4)) for at in places]
    return Case(stage(FULL_HD, (0, 18, 20), (0, 0, 0), balls, 2048), {"ball": ball(8, 6)})


def lights(count: int, rng: np.random.Generator) -> Case:
    """Lamps of one range over one floor, so that ten times as many reach each pixel."""
    scene = stage(FULL_HD, (0, 14, 14), (0, 0, 0), [place("floor", {"color": "white"})])
    scene["lights"] = [
        {"type": "point", "position": [x, 0.3, z], "color": rng.random(3).tolist(), "intensity": 0.1, "range": 1}
        for x, z in rng.uniform(-10, 10, (count, 2)).tolist()
    ]
    return Case(scene, {"floor": floor(24)})


def pixels(count: int, rng: np.random.Generator) -> Case:
    case, height = crowd(rng), round((count * 9 / 16) ** 0.5)
    case.scene["output"] = {"width": height * 16 // 9, "height": height}
    return case


def hidden(count: int, rng: np.random.Generator) -> Case:
    """Models of 200,000 triangles behind a wall that fills the view."""
    models = [place("scan", paint(rng), at) for at in rng.uniform((-6, -3, -14), (6, 3, -2), (count, 3))]
    wall = surface(1, 1, lambda u, v: (40 * u - 20, 40 * v - 20, 0 * u))
    scene = stage(FULL_HD, (0, 0, 10), (0, 0, 0), [*models, place("wall", GREY)])
    return Case(scene, {"wall": wall, "scan": scanned(2e5)})


@dataclass
class Cost:
    ms: float
    mb: float


def cost(make: Callable[[int, np.random.Generator], Case], count: int, options: Namespace) -> Cost:
    """Of a request with stored assets, and the peak of a server that has done nothing else."""
    with rasterd("--max-body", 1024, "--max-cache", 4096) as server:
        stored = server.stored(make(count, np.random.default_rng(1)))
        answers = [server.timed(stored.frame(number)) for number in range(options.runs + 1)]
        keep_picture(options.pictures, f"{make.__name__}-{count}", answers[-1].png)
        return Cost(medians(answers[1:])["request"], server.peak_mb())


def row(name: str, small: Cost, large: Cost, most_time: float) -> Row:
    return {
        "Growth": name,
        "Request ms": f"{cell(small.ms)} → {cell(large.ms)}",
        "Time ratio": at_most(large.ms / small.ms, most_time),
        "Peak MB": f"{cell(small.mb)} → {cell(large.mb)}",
        "Memory ratio": at_most(large.mb / small.mb, 10),
    }


def run(options: Namespace) -> None:
    rows = []
    for make, full in (triangles, 20_000_000), (objects, 100_000), (lights, 1000), (pixels, 7680 * 4320):
        large = round(full * options.size)
        name = f"{large // 10:,} → {large:,} {make.__name__}"
        rows.append(row(name, cost(make, large // 10, options), cost(make, large, options), 10))
    rows.append(row("a wall → with 100 models behind it", cost(hidden, 0, options), cost(hidden, 100, options), 1.5))
    print_table(rows)
