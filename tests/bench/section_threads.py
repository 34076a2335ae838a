"""How throughput and a single request gain from more cores."""

from __future__ import annotations

import itertools
import time
from argparse import Namespace
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from statistics import median

import numpy as np
from files import retitled, stl_bytes
from measure import CORES, PHASES, Answer, Rasterd, medians, rasterd
from scenes import CASES, scanned
from section_model_viewer import textured_model
from tables import Row, at_least, print_table

SECONDS_A_ROUND = 0.4

Sender = Callable[[], Answer]  # of a request that differs from all before it
Workload = Callable[[Rasterd], Sender]


def frames(name: str) -> Workload:
    case = CASES[name](np.random.default_rng(1))

    def prepare(server: Rasterd) -> Sender:
        stored, numbers = server.stored(case), itertools.count()
        return lambda: server.timed(stored.frame(next(numbers) / 1000))

    return prepare


def new_files(make: Callable[[], bytes], query: str) -> Workload:
    return lambda server: lambda: server.timed(make(), query)


def start(stack: ExitStack, workload: Workload, threads: int) -> Sender:
    send = workload(stack.enter_context(rasterd("--threads", threads)))
    send()
    return send


def requests_per_second(clients: Sequence[Sender]) -> float:
    def rate(send: Sender) -> float:
        begin, count = time.perf_counter(), 0
        while (seconds := time.perf_counter() - begin) < SECONDS_A_ROUND:
            send()
            count += 1
        return count / seconds

    with ThreadPoolExecutor(len(clients)) as pool:
        return sum(pool.map(rate, clients))


def throughput(runs: int) -> list[Row]:
    with ExitStack() as stack:
        workload = frames("thumbnail")
        singles, whole = [start(stack, workload, 1) for _ in range(CORES)], start(stack, workload, CORES)
        # Two clients keep a thread busy while an answer is on its way.
        setups = {"1 thread, 2 clients": singles[:1] * 2, f"{CORES} processes, 2 clients each": singles * 2}
        shared = {f"{CORES} threads, {n * CORES} clients": [whole] * n * CORES for n in (1, 2, 8)}
        setups |= shared
        rounds = [{name: requests_per_second(clients) for name, clients in setups.items()} for _ in range(runs)]
    rates = {name: median(rates[name] for rates in rounds) for name in setups}
    ideal = CORES * rates["1 thread, 2 clients"]
    return [
        {
            "Thumbnails": name,
            "Requests a second": rate,
            "Of one thread times the cores": at_least(rate / ideal, 0.9) if name in shared else rate / ideal,
        }
        for name, rate in rates.items()
    ]


def serial_share(alone: float, crowded: float, together: float) -> str:
    """Amdahl's law, with the parallel part at the pace that a thread keeps when the other cores are busy too."""
    if alone < 1:
        return "under 1 ms"
    share = np.interp(together, [min(crowded / CORES, alone), alone], [0, 1])
    return f"{share:.0%} of {alone:.0f} ms"


def speedup(name: str, workload: Workload, runs: int) -> Row:
    with ExitStack() as stack, ThreadPoolExecutor(CORES) as pool:
        singles, whole = [start(stack, workload, 1) for _ in range(CORES)], start(stack, workload, CORES)

        def all_at_once() -> list[Answer]:
            return [future.result() for future in [pool.submit(send) for send in singles]]

        rounds = [(singles[0](), all_at_once(), whole()) for _ in range(2 * runs)]
    alone, together = medians(answers[0] for answers in rounds), medians(answers[2] for answers in rounds)
    crowded = medians(answer for answers in rounds for answer in answers[1])
    alone_ms, crowded_ms, together_ms = (sum(ms[phase] for phase in PHASES) for ms in (alone, crowded, together))
    processes = CORES * alone_ms / crowded_ms
    return {
        "One request": name,
        "1 thread, ms": alone_ms,
        f"Gain of {CORES} threads": at_least(alone_ms / together_ms, round(min(0.9 * CORES, processes), 2)),
        f"Gain of {CORES} processes": processes,
        **{f"Serial in `{phase}`": serial_share(alone[phase], crowded[phase], together[phase]) for phase in PHASES},
    }


def run(options: Namespace) -> None:
    if CORES == 1:
        print("One core shows nothing about threads.\n")
        return
    print_table(throughput(options.runs))
    mesh = scanned(1e6 * options.size)
    stl = stl_bytes(mesh.positions[mesh.indices])
    workloads = {name: frames(name) for name in ("thumbnail", "crowd", "scan", "textured")}
    workloads["new glTF"] = new_files(textured_model().glb, "width=1024")
    workloads["new STL"] = new_files(lambda: retitled(stl), "width=512")
    print_table([speedup(name, workload, options.runs) for name, workload in workloads.items()])
