"""Measurements of a model file through the server, for the tests of the converted formats."""

from __future__ import annotations

from typing import Any

import numpy as np
from harness import Client
from scene_parts import pixels

SIDE = 32
FRONT_VIEW = {"width": SIDE, "azimuth": 0, "elevation": 0, "ground": "false", "background": "transparent"}


def get_bounds(server: Client, body: bytes, **options: Any) -> list[float]:
    """Returns the minimum x, y and z, followed by the maximum."""
    bounds = server.stats(body, width=8, **options)["bounds"]
    return [*bounds["min"], *bounds["max"]]


def get_warning_codes(server: Client, body: bytes) -> list[str]:
    return [warning["code"] for warning in server.stats(body, width=8)["warnings"]]


def describe_model(server: Client, body: bytes) -> Any:
    return server.post("/v1/assets", body).json()


def render_front(server: Client, body: bytes, **options: Any) -> Any:
    """Returns the RGBA pixels of the view along -Z, over a transparent background."""
    return pixels(server.render(body, **{**FRONT_VIEW, **options}))


def get_albedos(server: Client, body: bytes) -> Any:
    """Returns the sRGB colours at the centres of the four quadrants, by row and column."""
    near, far = SIDE * 3 // 8 - 2, SIDE * 5 // 8 + 1
    return render_front(server, body, **{"pass": "albedo"})[np.ix_([near, far], [near, far])][..., :3]


def get_opacity(server: Client, body: bytes) -> float:
    return float(render_front(server, body)[SIDE // 2, SIDE // 2, 3]) / 255
