"""A client's side of /v1/jobs."""

from __future__ import annotations

import http.client
import json
import time
from collections.abc import Iterator
from contextlib import closing
from typing import Any

from harness import PATIENCE, Client, wait_until
from spec import conforms


def submit(client: Client, body: Any, **options: Any) -> str:
    """Returns the job's path."""
    response = client.post("/v1/jobs", body, **options)
    assert response.status == 202, response.body
    assert response.headers["Location"] == f"/v1/jobs/{response.json()['id']}"
    return str(response.headers["Location"])


def reaches(client: Client, job: str, *statuses: str) -> Any:
    """Polls, through any outage, until the job has one of the statuses. It must not end otherwise."""

    def poll() -> Any:
        response = client.get(job)
        state = {"status": "queued"} if response.status == 503 else response.ok().json()
        if state["status"] in statuses:
            return state
        assert state["status"] in ("queued", "running"), state
        time.sleep(0.02)
        return None

    return wait_until(poll)


def result(client: Client, job: str) -> bytes:
    reaches(client, job, "done")
    return client.get(f"{job}/result").ok().body


def events(client: Client, job: str) -> Iterator[Any]:
    with closing(http.client.HTTPConnection("127.0.0.1", client.port, timeout=PATIENCE)) as connection:
        connection.request("GET", f"{job}/events", headers=client.headers)
        with connection.getresponse() as reply:
            assert (reply.status, reply.headers["Content-Type"]) == (200, "text/event-stream")
            for line in reply:
                if line.startswith(b"data: "):
                    assert reply.readline() == b"\n"
                    yield conforms(json.loads(line[6:]), "Job")
