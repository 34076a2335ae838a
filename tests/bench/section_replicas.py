"""How a job of many views gains from a second replica."""

from __future__ import annotations

import tempfile
from argparse import Namespace
from contextlib import ExitStack
from pathlib import Path
from statistics import median

from engines import WEED, Redis, SeaweedFS
from files import glb_bytes
from jobs import events, submit
from measure import CORES, Rasterd, elapsed_ms
from scenes import scanned
from tables import Row, at_least, print_table


def start(stack: ExitStack, folder: Path, count: int, flags: list[str]) -> list[Rasterd]:
    replicas = []
    for number in range(count):
        replicas.append(Rasterd(folder / str(number), ["--threads", 1, "--data-dir", folder, *flags], SeaweedFS.env))
        stack.callback(replicas[-1].stop)
    return replicas


def compare(name: str, folder: Path, flags: list[list[str]], options: Namespace) -> Row:
    """`flags` are those of the replica that is alone, and of the pair."""
    views, model = max(2, round(200 * options.size)), glb_bytes(scanned(1e5))
    results: set[bytes] = set()

    def job_ms(replica: Rasterd) -> float:
        def run() -> None:
            job = submit(replica, b"", model=asset, views=views, width=512)
            list(events(replica, job))
            results.add(replica.get(f"{job}/result").ok().body)

        asset = replica.upload(model)
        return elapsed_ms(run)

    with ExitStack() as stack:
        groups = [start(stack, folder / f"{name} {count}", count, flags[count - 1]) for count in (1, 2)]
        rounds = [[job_ms(group[0]) for group in groups] for _ in range(options.runs + 1)][1:]
    if len(results) != 1:
        raise SystemExit("two replicas gave other bytes than one")
    one, two = (median(times) for times in zip(*rounds))
    return {f"{views} views, shared by": name, "1 replica, ms": one, "2 replicas, ms": two,
            "Gain": at_least(one / two, 1.7)}


def run(options: Namespace) -> None:
    if CORES == 1:
        print("One core shows nothing about replicas.\n")
        return
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        rows = [compare("a folder", folder, [[], []], options)]
        redis = Redis(folder)
        stack.callback(redis.kill)
        queues = [["--redis-url", f"{redis.url.rpartition('/')[0]}/{database}"] for database in (1, 2)]
        rows.append(compare("Redis and a folder", folder, queues, options))
        if WEED:
            s3 = SeaweedFS(folder)
            stack.callback(s3.kill)
            both = [[*queue, "--s3-url", f"{s3.endpoint}/shop/{i}"] for i, queue in enumerate(queues)]
            rows.append(compare("Redis and S3", folder, both, options))
    print_table(rows)
