"""Meshes and point clouds as arrays, and the model files that hold them."""

from __future__ import annotations

import io
import json
from collections.abc import Sequence
from typing import Any

import numpy as np
from harness import Client
from scene_parts import Json, data_uri

Array = Any
Geometry = tuple[Array, Array]  # vertices, and the vertex indices of each primitive

RED, BLUE = [1, 0, 0], [0, 0, 1]


def make_box(size: Array = 1, center: Array = 0) -> Geometry:
    corners = np.array([[i & 1, i >> 1 & 1, i >> 2] for i in range(8)]) - 0.5
    quads = np.array([[0, 4, 6, 2], [1, 3, 7, 5], [0, 1, 5, 4], [2, 6, 7, 3], [0, 2, 3, 1], [4, 5, 7, 6]])
    return corners * size + center, quads[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3)


def index_grid(row_count: int, column_count: int) -> Array:
    """Returns the triangles of a grid of quads, whose vertices are numbered row by row."""
    stride = column_count + 1
    first = (np.arange(row_count)[:, None] * stride + np.arange(column_count)).reshape(-1, 1)
    return (first + [0, 1, stride + 1, 0, stride + 1, stride]).reshape(-1, 3)


def make_rectangle(width: float, height: float, z: float = 0, division_count: int = 1) -> Geometry:
    """Returns a rectangle that faces +Z."""
    x, y = np.meshgrid(*[np.linspace(-0.5, 0.5, division_count + 1)] * 2)
    return np.stack([x * width, y * height, 0 * x + z], -1).reshape(-1, 3), index_grid(division_count, division_count)


def make_sphere(segment_count: int = 32) -> Geometry:
    """Returns a unit sphere, row by row from the south pole."""
    longitude, latitude = np.meshgrid(np.linspace(0, 2 * np.pi, segment_count + 1),
                                      np.linspace(-np.pi / 2, np.pi / 2, segment_count // 2 + 1))
    radius = np.cos(latitude)
    vertices = np.stack([np.sin(longitude) * radius, np.sin(latitude), np.cos(longitude) * radius], -1)
    return vertices.reshape(-1, 3).round(9), index_grid(segment_count // 2, segment_count)


def make_directions(count: int, seed: int = 1) -> Array:
    points = np.random.default_rng(seed).normal(size=(count, 3))
    return points / np.linalg.norm(points, axis=1, keepdims=True)


def make_cloud(*point_arrays: Array) -> Geometry:
    points = np.concatenate(point_arrays)
    return points, np.arange(len(points)).reshape(-1, 1)


def merge_geometry(*pieces: Geometry) -> Geometry:
    offsets = np.cumsum([0] + [len(vertices) for vertices, _ in pieces])
    return (np.concatenate([vertices for vertices, _ in pieces]),
            np.concatenate([indices + offset for (_, indices), offset in zip(pieces, offsets)]))


def make_material(color: Sequence[float], alpha: float = 1, **more: Any) -> Json:
    return {"pbrMetallicRoughness": {"baseColorFactor": [*color, alpha], "metallicFactor": 0}, **more}


def make_inline_mesh(geometry: Geometry) -> Json:
    vertices, indices = geometry
    mode = ["points", "lines", "triangles"][indices.shape[1] - 1]
    return {"mode": mode, "positions": vertices.tolist(), "indices": indices.ravel().tolist()}


def write_gltf(*parts: tuple[Geometry, Json | None] | tuple[Geometry, Json | None, Json], image: bytes = b"") -> bytes:
    """Returns a glTF with a node for each (geometry, material[, attributes]). `image` is its texture 0."""
    document: Json = {key: [] for key in ("nodes", "meshes", "materials", "accessors", "bufferViews", "buffers")}

    def append(key: str, item: Json) -> int:
        document[key].append(item)
        return len(document[key]) - 1

    def add_accessor(values: Array, dtype: str = "<f4") -> int:
        content = np.asarray(values, dtype).tobytes()
        buffer = append("buffers", {"byteLength": len(content), "uri": data_uri(content)})
        return append("accessors", {
            "bufferView": append("bufferViews", {"buffer": buffer, "byteLength": len(content)}),
            "count": len(values), "componentType": 5126 if dtype == "<f4" else 5125,
            "type": f"VEC{np.shape(values)[1]}" if np.ndim(values) > 1 else "SCALAR"})

    for (vertices, indices), material, *more in parts:
        attributes = {"POSITION": vertices, **(more[0] if more else {})}
        primitive = {"attributes": {name: add_accessor(values) for name, values in attributes.items()},
                     "indices": add_accessor(indices.ravel(), "<u4"), "mode": [0, 1, 4][indices.shape[1] - 1]}
        if material is not None:
            primitive["material"] = append("materials", material)
        append("nodes", {"mesh": append("meshes", {"primitives": [primitive]})})
    if image:
        document.update(textures=[{"source": 0}], images=[{"uri": data_uri(image)}])
    document.update(asset={"version": "2.0"}, scenes=[{"nodes": list(range(len(parts)))}])
    return json.dumps(document).encode()


def render_pass(server: Client, body: Any, name: str, **options: Any) -> Array:
    return np.load(io.BytesIO(server.render(body, format="npy", **{"pass": name}, **options).ok().body))
