"""Draws the same frames with rasterd and with Mesa's llvmpipe in turn, and compares times and pictures."""

from __future__ import annotations

import io
import multiprocessing
import os
import time
from argparse import Namespace
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass
from statistics import geometric_mean, median
from unittest.mock import patch

import numpy as np
from files import png_bytes
from measure import clock_ghz, keep_picture, medians, ms_since, rasterd
from PIL import Image
from scenes import CASES, Array, Case, Json
from tables import Row, at_least, at_most, print_table

MAX_MEAN_ERROR = 1.5  # of 255, over all channels
MAX_OUTLIERS = 0.01  # share of pixels with a channel off by more than 40
SOFTWARE_GL = {
    "PYOPENGL_PLATFORM": "egl",
    "EGL_PLATFORM": "surfaceless",
    "GALLIUM_DRIVER": "llvmpipe",
    "LIBGL_ALWAYS_SOFTWARE": "1",
}

held: Json = {}  # a peer process's state


def peer_open() -> str:
    import llvmpipe  # only here, since it loads the Mesa that this process's environment names

    held["make"] = llvmpipe.Peer
    return llvmpipe.open_context()


def peer_load(case: Case) -> None:
    held["peer"] = held["make"](case)


def peer_time(scene: Json) -> float:
    start = time.perf_counter()
    held["pixels"] = held["peer"].render(scene)
    return ms_since(start)


def peer_pixels() -> Array:
    return np.array(held["pixels"])


def start_peer(prefix: str) -> ProcessPoolExecutor:
    """A process on the Mesa under `prefix`, or on the system's where that is empty."""
    with patch.dict(os.environ, SOFTWARE_GL, LD_LIBRARY_PATH=prefix and f"{prefix}/lib"):
        peer = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))
        print(f"Peer: {peer.submit(peer_open).result()}.\n")
    return peer


def same_picture(png: bytes, expected: Array) -> bool:
    error = np.abs(np.asarray(Image.open(io.BytesIO(png)).convert("RGB")).astype(int) - expected)
    return bool(error.mean() <= MAX_MEAN_ERROR and (error.max(-1) > 40).mean() <= MAX_OUTLIERS)


@dataclass
class Result:
    name: str
    triangles: int
    pixels: int
    peer_ms: float
    peer_png_ms: float
    ms: dict[str, float]
    png_size: float
    same: bool

    def draw_ms(self) -> float:
        return self.ms["prepare"] + self.ms["render"]

    def draw_ratio(self) -> float:
        return self.peer_ms / self.draw_ms()

    def request_ratio(self) -> float:
        return (self.peer_ms + self.peer_png_ms) / self.ms["request"]

    def comparison(self) -> Row:
        return {
            "Scene": self.name,
            "llvmpipe ms": self.peer_ms,
            "Draw ms": self.draw_ms(),
            "Draw ratio": at_least(self.draw_ratio(), 2.5),
            "zlib ms": self.peer_png_ms,
            "Request ms": self.ms["request"],
            "Request ratio": self.request_ratio(),
            "PNG size": at_most(self.png_size, 1.3),
            "Picture": "same" if self.same else "**differs**",
        }

    def cost(self) -> Row:
        cycles = self.ms["cpu"] * 1e6 * clock_ghz()
        return {
            "Scene": self.name,
            "Triangles": self.triangles,
            "Pixels": self.pixels,
            **{f"`{phase}` ms": self.ms[phase] for phase in ("prepare", "render", "encode")},
            "CPU ms": self.ms["cpu"],
            "Cycles a pixel": cycles / self.pixels,
            "Cycles a triangle": cycles / self.triangles,
        }


def compare(name: str, seed: int, peers: list[ProcessPoolExecutor], options: Namespace) -> Result:
    case = CASES[name](np.random.default_rng(seed))
    for peer in peers:
        peer.submit(peer_load, case).result()
    peer_ms, answers = [], []
    with rasterd() as server:
        stored = server.stored(case)
        for number in range(options.runs + 1):  # frame 0 warms both sides up
            peer_ms.append([peer.submit(peer_time, case.frame(number)).result() for peer in peers])
            answers.append(server.timed(stored.frame(number)))

    expected, png = peers[0].submit(peer_pixels).result(), answers[-1].png
    start = time.perf_counter()
    expected_png = png_bytes(expected)
    zlib_ms = ms_since(start)
    keep_picture(options.pictures, f"{name}-{seed}-llvmpipe", expected_png)
    keep_picture(options.pictures, f"{name}-{seed}-rasterd", png)
    return Result(
        name=name,
        triangles=case.triangles(),
        pixels=expected.size // 3,
        peer_ms=min(median(times) for times in zip(*peer_ms[1:])),
        peer_png_ms=zlib_ms,
        ms=medians(answers[1:]),
        png_size=len(png) / len(expected_png),
        same=same_picture(png, expected),
    )


def run(options: Namespace) -> None:
    with ExitStack() as stack:
        peers = [stack.enter_context(start_peer(prefix)) for prefix in ["", *options.mesa]]
        by_seed = {seed: [compare(name, seed, peers, options) for name in options.scenes] for seed in options.seeds}
    for seed, results in by_seed.items():
        mean = {
            "Scene": f"geometric mean, seed {seed}",
            "Draw ratio": at_least(geometric_mean(map(Result.draw_ratio, results)), 5),
            "Request ratio": at_least(geometric_mean(map(Result.request_ratio, results)), 8),
        }
        print_table([*map(Result.comparison, results), mean])
    print_table([result.cost() for result in by_seed[options.seeds[0]]])
    if not all(result.same for results in by_seed.values() for result in results):
        raise SystemExit("The pictures differ, so the times mean nothing; --pictures keeps them.")
