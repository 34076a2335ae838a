"""Requests of known cost, and ways to send them that no polite client would use."""

from __future__ import annotations

import http.client
import json
import select
import socket
import struct

import numpy as np
from harness import Client, Response

SMALL = {
    "output": {"width": 64},
    "lights": [{"type": "directional", "direction": [-1, -2, -1], "shadow": {"resolution": 128}}],
    "objects": [{"shape": "box", "material": {"color": "tomato"}}],
}

# Tens of billions of transparent fragments, in little memory.
ENDLESS = {
    "output": {"width": 2048},
    "camera": {"position": [0, 1, 0], "target": [0, 0, 0], "up": [0, 0, 1], "fov": 10},
    "lights": [{"type": "point", "position": [0, 1, 0]}],
    "render": {"transparency": "weighted-average", "antialias": "none"},
    "objects": [{"shape": "plane", "position": [0, -i / 1e4, 0], "material": {"opacity": 0.01}} for i in range(4000)],
}

# Floats that hardly compress, for a large result from little work.
NOISE = {
    "camera": {"position": [0.3, 0.4, 0.7], "target": [0, 0, 0]},
    "lights": [],
    "objects": [{"shape": "sphere"}],
}
LARGE_SET = {"views": 48, "width": 200, "format": "npy", "pass": "position,normal"}


def stl(triangles: int = 4, seed: int = 0) -> bytes:
    """A binary STL of 84 + 50 * `triangles` bytes: random triangles, smaller the more there are."""
    random = np.random.default_rng(seed)
    facets = np.zeros(triangles, [("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("attribute", "<u2")])
    facets["corners"] = random.random((triangles, 1, 3), np.float32)
    facets["corners"] += random.random((triangles, 3, 3), np.float32) / triangles**0.5
    return bytes(80) + struct.pack("<I", triangles) + facets.tobytes()


def head(target: str, length: int, more: str = "") -> bytes:
    return f"POST {target} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {length}\r\n{more}\r\n".encode()


def format_headers(client: Client) -> str:
    return "".join(f"{name}: {value}\r\n" for name, value in client.headers.items())


def send(client: Client, body: object, target: str = "/v1/render") -> socket.socket:
    """Sends a request, and returns the connection without waiting for the answer."""
    data = body if isinstance(body, bytes) else json.dumps(body).encode()
    connection = client.connect()
    connection.sendall(head(target, len(data), format_headers(client)) + data)
    return connection


def receive(connection: socket.socket) -> Response:
    reply = http.client.HTTPResponse(connection)
    reply.begin()
    return Response(reply.status, reply.headers, reply.read())


def is_closed(connection: socket.socket) -> bool:
    try:
        return connection.recv(1, socket.MSG_PEEK) == b"" if select.select([connection], [], [], 0)[0] else False
    except ConnectionError:
        return True
