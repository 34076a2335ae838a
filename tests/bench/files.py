"""Meshes and pictures as the bytes of files."""

from __future__ import annotations

import base64
import io
import json
import struct
import uuid
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import unquote

import numpy as np
from PIL import Image
from scenes import Array, Json, Mesh


def png_bytes(pixels: Array) -> bytes:
    out = io.BytesIO()
    Image.fromarray(np.ascontiguousarray(pixels)).save(out, "PNG")
    return out.getvalue()


def stl_bytes(corners: Array) -> bytes:
    """A binary STL of (triangles, 3, 3) coordinates."""
    facets = np.zeros(len(corners), [("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("attribute", "<u2")])
    facets["corners"] = corners
    return bytes(80) + struct.pack("<I", len(corners)) + facets.tobytes()


def retitled(stl: bytes) -> bytes:
    """The same binary STL, in bytes that no cache has seen."""
    return uuid.uuid4().hex.encode() + memoryview(stl)[32:]


@dataclass
class Gltf:
    document: Json
    data: bytearray = field(default_factory=bytearray)

    def append(self, content: bytes) -> int:
        """Returns the offset."""
        offset = len(self.data)
        self.data += content + bytes(-len(content) % 4)
        return offset

    def add_view(self, content: bytes) -> int:
        views = self.document.setdefault("bufferViews", [])
        views.append({"buffer": 0, "byteOffset": self.append(content), "byteLength": len(content)})
        return len(views) - 1

    def add_texture(self, pixels: Array) -> Json:
        images = self.document.setdefault("images", [])
        self.document.setdefault("textures", []).append({"source": len(images)})
        images.append({"bufferView": self.add_view(png_bytes(pixels)), "mimeType": "image/png"})
        return {"index": len(images) - 1}

    def glb(self) -> bytes:
        """Each call gives bytes that no cache has seen."""
        buffers = [{"byteLength": len(self.data)}]
        text = json.dumps({**self.document, "buffers": buffers, "extras": {"copy": uuid.uuid4().hex}}).encode()
        text += b" " * (-len(text) % 4)
        head = struct.pack("<4sIII4s", b"glTF", 2, 28 + len(text) + len(self.data), len(text), b"JSON")
        return head + text + struct.pack("<I4s", len(self.data), b"BIN\0") + self.data


def gltf_of(mesh: Mesh) -> Gltf:
    primitive = {"attributes": {"POSITION": 0, "NORMAL": 1, "TEXCOORD_0": 2}, "indices": 3}
    gltf = Gltf({"asset": {"version": "2.0"}, "scene": 0, "scenes": [{"nodes": [0]}], "nodes": [{"mesh": 0}]})
    arrays = [(mesh.positions, "VEC3"), (mesh.normals, "VEC3"), (mesh.uvs, "VEC2"), (mesh.indices.ravel(), "SCALAR")]
    accessors: list[Json] = []
    for array, kind in arrays:
        view, component = gltf.add_view(array.tobytes()), 5125 if kind == "SCALAR" else 5126
        accessors.append({"bufferView": view, "componentType": component, "count": len(array), "type": kind})
    accessors[0].update(min=mesh.positions.min(0).tolist(), max=mesh.positions.max(0).tolist())
    gltf.document.update(meshes=[{"primitives": [primitive]}], accessors=accessors)
    return gltf


def glb_bytes(mesh: Mesh) -> bytes:
    return gltf_of(mesh).glb()


def read_gltf(path: Path) -> Gltf:
    """Packs a .glb, a .gltf with its files, or the one of either in a folder."""
    if path.is_dir():
        found = [file for file in path.iterdir() if file.suffix.lower() in (".glb", ".gltf")]
        if len(found) != 1:
            raise SystemExit(f"{path} holds {len(found)} glTF files; name one")
        path = found[0]
    text, chunk = path.read_bytes(), b""
    if text.startswith(b"glTF"):
        end = 20 + int.from_bytes(text[12:16], "little")
        text, chunk = text[20:end], text[end + 8:]
    gltf = Gltf(json.loads(text))

    def content(uri: str) -> bytes:
        if uri.startswith("data:"):
            return base64.b64decode(uri.partition(",")[2])
        return (path.parent / unquote(uri)).read_bytes()

    offsets = [gltf.append(content(b["uri"]) if "uri" in b else chunk) for b in gltf.document["buffers"]]
    for view in gltf.document["bufferViews"]:
        view.update(buffer=0, byteOffset=offsets[view["buffer"]] + view.get("byteOffset", 0))
    for image in gltf.document.get("images", []):
        if "uri" in image:
            encoded = content(image.pop("uri"))
            kind = str(Image.open(io.BytesIO(encoded)).format)
            image.update(bufferView=gltf.add_view(encoded), mimeType=Image.MIME[kind])
    return gltf
