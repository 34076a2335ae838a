"""Writers of the image variants that Pillow reads but does not write."""

from __future__ import annotations

import io
import struct
import zlib
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from PIL import Image


def encode_image(image: Image.Image, file_format: str, **options: Any) -> bytes:
    file = io.BytesIO()
    image.save(file, file_format, **options)
    return file.getvalue()


def write_tga(size: tuple[int, int], bits: int, descriptor: int, data: bytes) -> bytes:
    return struct.pack("<3B5x4H2B", 0, 0, 2, 0, 0, *size, bits, descriptor) + data


def write_bmp(
    size: tuple[int, int], bits: int, data: bytes, compression: int = 0, header_size: int = 40, extra: bytes = b""
) -> bytes:
    """`extra` follows the first 40 bytes of the header: masks, a palette or a gap."""
    if header_size == 12:
        header = struct.pack("<I4H", 12, *size, 1, bits) + extra
    else:
        header = struct.pack("<I2i2H2I16x", header_size, *size, 1, bits, compression, len(data)) + extra
    header = header.ljust(header_size, b"\0")
    return b"BM" + struct.pack("<I4xI", 14 + len(header) + len(data), 14 + len(header)) + header + data


def write_dds(
    size: tuple[int, int], data: bytes, code: bytes | int = b"", flags: int = 4, masks: Sequence[int] = (0,) * 5
) -> bytes:
    """`code` is a FourCC or a DXGI format. `masks` is the bit count and the masks of R, G, B and A."""
    fourcc, extension = (b"DX10", struct.pack("<5I", code, 3, 0, 1, 0)) if isinstance(code, int) else (code, b"")
    header = struct.pack("<4I56x2I4s5II16x", 124, 0x1007, size[1], size[0], 32, flags, fourcc, *masks, 0x1000)
    return b"DDS " + header + extension + data


def write_tiff(
    samples: Any, tags: Mapping[int, Sequence[int]], tile_size: int = 0, is_planar: bool = False, is_big: bool = False
) -> bytes:
    """Deflated `samples`, an array by row, column and sample, in the array's byte order. `is_big` is BigTIFF."""
    order = ">" if samples.dtype.byteorder == ">" else "<"
    height, width, count = samples.shape
    step_y, step_x = (tile_size, tile_size) if tile_size else (5, width)
    if tile_size:
        samples = np.pad(samples, ((0, -height % tile_size), (0, -width % tile_size), (0, 0)))
    planes = [samples[..., i] for i in range(count)] if is_planar else [samples]
    chunks = [
        zlib.compress(plane[y:y + step_y, x:x + step_x].tobytes())
        for plane in planes for y in range(0, height, step_y) for x in range(0, width, step_x)
    ]
    sizes = [len(chunk) for chunk in chunks]
    offsets = [16 + sum(sizes[:i]) for i in range(len(sizes))]
    layout = {322: [tile_size], 323: [tile_size], 324: offsets, 325: sizes} if tile_size else {
        273: offsets, 278: [step_y], 279: sizes}
    fields: dict[int, Sequence[int]] = {
        256: [width], 257: [height], 258: [8 * samples.itemsize] * count, 259: [8], 262: [2 if count > 2 else 1],
        277: [count], 284: [1 + is_planar], 339: [3 if samples.dtype.kind == "f" else 1] * count, **layout, **tags,
    }
    pointer, pointer_size = ("Q", 8) if is_big else ("I", 4)
    body, directory = b"".join(chunks), struct.pack(order + ("Q" if is_big else "H"), len(fields))
    for tag, values in sorted(fields.items()):
        value = struct.pack(f"{order}{len(values)}H", *values)
        if len(value) > pointer_size:
            body, value = body + value, struct.pack(order + pointer, 16 + len(body))
        directory += struct.pack(f"{order}2H{pointer}", tag, 3, len(values)) + value.ljust(pointer_size, b"\0")
    version = struct.pack(order + "3H", 43, 8, 0) if is_big else struct.pack(order + "H", 42)
    header = (b"MM" if order == ">" else b"II") + version + struct.pack(order + pointer, 16 + len(body))
    return header.ljust(16, b"\0") + body + directory + bytes(pointer_size)
