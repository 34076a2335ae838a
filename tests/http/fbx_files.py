"""Writes FBX 7 files, binary and ASCII, from a tree of records."""

from __future__ import annotations

import base64
import struct
import zlib
from collections.abc import Mapping, Sequence
from typing import Any

TICKS_PER_SECOND = 46_186_158_000
ENCODINGS = ["ascii", "binary-7400", "binary-7500"]

# A name, values and child records. A value that is a list is an array.
Record = tuple[str, Sequence[Any], Sequence[Any]]


def make_record(name: str, *values: Any, children: Sequence[Record] = ()) -> Record:
    return name, values, children


def make_properties(properties: Mapping[str, Any]) -> Record:
    return make_record("Properties70", children=[
        make_record("P", name, "", "", "A", *(value if isinstance(value, tuple) else (value,)))
        for name, value in properties.items()])


def make_layer(kind: str, mapping: str = "ByPolygonVertex", **children: Any) -> Record:
    reference = "IndexToDirect" if any(name.endswith("Index") for name in children) else "Direct"
    fields = {"MappingInformationType": mapping, "ReferenceInformationType": reference, **children}
    return make_record("LayerElement" + kind, 0, children=[make_record(*field) for field in fields.items()])


def encode_text(record: Record) -> str:
    def encode_value(value: Any) -> str:
        if isinstance(value, list):
            return f"*{len(value)} {{\na: {','.join(map(str, value))}\n}}"
        if isinstance(value, bytes):  # two strings, each with its own padding
            return "," + ",\n".join(f'"{base64.b64encode(part).decode()}"' for part in (value[:10], value[10:]))
        return '"' + "::".join(reversed(value.split("\0\1"))) + '"' if isinstance(value, str) else str(value)

    name, values, children = record
    body = " {\n" + "".join(map(encode_text, children)) + "}" if children else ""
    return f"{name}: {', '.join(map(encode_value, values))}{body}\n"


def encode_binary(records: Sequence[Record], offset: int, header: struct.Struct) -> bytes:
    def encode_value(value: Any) -> bytes:
        if isinstance(value, list):
            is_integral = all(isinstance(number, int) for number in value)
            data = zlib.compress(struct.pack(f"<{len(value)}{'q' if is_integral else 'd'}", *value))
            return (b"l" if is_integral else b"d") + struct.pack("<3I", len(value), 1, len(data)) + data
        if isinstance(value, (str, bytes)):
            data = value.encode() if isinstance(value, str) else value
            return (b"S" if isinstance(value, str) else b"R") + struct.pack("<I", len(data)) + data
        return b"L" + struct.pack("<q", value) if isinstance(value, int) else b"D" + struct.pack("<d", value)

    output = b""
    for name, values, children in records:
        encoded = b"".join(map(encode_value, values))
        children_offset = offset + len(output) + header.size + len(name) + len(encoded)
        nested = encode_binary(children, children_offset, header) if children else b""
        output += header.pack(children_offset + len(nested), len(values), len(encoded), len(name))
        output += name.encode() + encoded + nested
    return output + bytes(header.size)


class FbxFile:
    """Each method that adds an object returns its ID."""

    def __init__(self, creator: str = "FBX SDK/FBX Plugins version 2020.2", **settings: Any) -> None:
        self.creator, self.settings = creator, settings
        self.objects: list[Record] = []
        self.connections: list[Record] = []

    def connect(self, child: int, parent: int, property_name: str | None = None) -> None:
        values = ("OP", child, parent, property_name) if property_name else ("OO", child, parent)
        self.connections.append(make_record("C", *values))

    def add_object(self, kind: str, subclass: str, parent: int, *, name: str = "", target: str | None = None,
                   properties: Mapping[str, Any] | None = None, children: Sequence[Record] = (), **fields: Any) -> int:
        identifier = 2**60 + len(self.objects)  # not exact as a double
        records = [make_properties(properties or {}), *children, *(make_record(*field) for field in fields.items())]
        self.objects.append(make_record(kind, identifier, f"{name}\0\1{kind}", subclass, children=records))
        self.connect(identifier, parent, target)
        return identifier

    def add_model(self, name: str = "", parent: int = 0, properties: Mapping[str, Any] | None = None) -> int:
        return self.add_object("Model", "Null", parent, name=name, properties=properties)

    def add_square(self, model: int, *layers: Record) -> int:
        """Adds the square from (0, 0, 0) to (1, 1, 0), with UVs equal to x and y unless `layers` are given."""
        layers = layers or (make_layer("UV", UV=[0., 0, 1, 0, 1, 1, 0, 1]),)
        return self.add_object("Geometry", "Mesh", model, children=layers,
                               Vertices=[0., 0, 0, 1, 0, 0, 1, 1, 0, 0, 1, 0], PolygonVertexIndex=[0, 1, 2, ~3])

    def add_material(self, model: int, properties: Mapping[str, Any], name: str = "") -> int:
        return self.add_object("Material", "", model, name=name, properties=properties)

    def add_texture(self, material: int, target: str, path: str, content: bytes | None, **properties: Any) -> int:
        texture = self.add_object("Texture", "", material, target=target, properties=properties, RelativeFilename=path)
        if content:
            self.add_object("Video", "Clip", texture, RelativeFilename=path, Content=content)
        return texture

    def add_animation(self, name: str, owner: int, target: str, component: str, keys: Mapping[int, float],
                      **fields: Any) -> None:
        """`keys` maps seconds to values."""
        stack = self.add_object("AnimationStack", "", 0, name=name)
        node = self.add_object("AnimationCurveNode", "", self.add_object("AnimationLayer", "", stack))
        self.connect(node, owner, target)
        self.add_object("AnimationCurve", "", node, target=component, KeyValueFloat=list(keys.values()),
                        KeyTime=[seconds * TICKS_PER_SECOND for seconds in keys], **fields)

    def encode(self, encoding: str = "binary-7400", version: int = 7400) -> bytes:
        header = [make_record("FBXVersion", version), make_record("Creator", self.creator)]
        records = [make_record("FBXHeaderExtension", children=header),
                   make_record("GlobalSettings", children=[make_properties(self.settings)]),
                   make_record("Objects", children=self.objects), make_record("Connections", children=self.connections)]
        if encoding == "ascii":
            return ("; FBX 7.4.0 project file\n" + "".join(map(encode_text, records))).encode()
        is_wide = encoding == "binary-7500"
        start = b"Kaydara FBX Binary  \0\x1a\0" + struct.pack("<I", 7500 if is_wide else 7400)
        return start + encode_binary(records, len(start), struct.Struct("<3QB" if is_wide else "<3IB"))
