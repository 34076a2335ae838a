"""The time that the path tracer and Blender's Cycles take to reach the same error, with no denoiser."""

from __future__ import annotations

import io
import json
import math
import subprocess
import tempfile
from argparse import Namespace
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from files import Gltf, read_gltf
from measure import keep_picture, medians, rasterd
from PIL import Image
from scenes import Array, Json
from section_model_viewer import textured_model
from tables import Row, at_least, print_table

SIDE, FOV = 192, 39
PEER_SAMPLES, OWN_SAMPLES, CONVERGED = 32, [8, 16, 32, 64, 128], 1024


@dataclass
class Subject:
    name: str
    glb: bytes
    distance: float  # of the camera, on +Z
    sky: bytes | None = None


def cornell_box() -> Gltf:
    """Five matt walls, two blocks, and a glowing panel in the ceiling."""
    gltf = Gltf({"asset": {"version": "2.0"}, "scene": 0, "extensionsUsed": ["KHR_materials_emissive_strength"]})
    square = np.array([[-1, -1, 0], [1, -1, 0], [1, 1, 0], [-1, -1, 0], [1, 1, 0], [-1, 1, 0]], "<f4")
    faces = [np.roll(square * [side, 1, 1] + [0, 0, side], axis, 1) for axis in range(3) for side in (1, -1)]
    front, back, right, left, top, bottom = faces

    def block(half: list[float], centre: list[float], turn: float) -> Array:
        c, s = math.cos(turn), math.sin(turn)
        return np.asarray(np.concatenate(faces) * half @ np.array([[c, 0, -s], [0, 1, 0], [s, 0, c]]) + centre)

    blocks = [block([0.3, 0.6, 0.3], [-0.33, -0.4, -0.3], 0.3), block([0.3, 0.3, 0.3], [0.35, -0.7, 0.35], -0.3)]
    grid = [top[::-1] * [0.25, 1, 0.25] + [x / 2, 0, z / 2] for x in range(-2, 3) for z in range(-2, 3)]
    panel = grid.pop(len(grid) // 2)
    ceiling = np.clip(np.concatenate(grid), -1, 1)
    glow = {"emissiveFactor": [1, 1, 1], "extensions": {"KHR_materials_emissive_strength": {"emissiveStrength": 15}}}
    parts: list[tuple[Array, list[float], Json]] = [
        (np.concatenate([back[::-1], ceiling, bottom[::-1], *blocks]), [0.73, 0.73, 0.73], {}),
        (left[::-1], [0.63, 0.06, 0.05], {}),
        (right[::-1], [0.14, 0.45, 0.09], {}),
        (panel, [0, 0, 0], glow),
    ]
    accessors, materials, primitives = [], [], []
    for n, (corners, color, extra) in enumerate(parts):
        points = corners.astype("<f4")
        view, box = gltf.add_view(points.tobytes()), {"min": points.min(0).tolist(), "max": points.max(0).tolist()}
        accessors.append({"bufferView": view, "componentType": 5126, "count": len(points), "type": "VEC3", **box})
        materials.append({"pbrMetallicRoughness": {"baseColorFactor": [*color, 1], "metallicFactor": 0}, **extra})
        primitives.append({"attributes": {"POSITION": n}, "material": n})
    gltf.document.update(accessors=accessors, materials=materials, meshes=[{"primitives": primitives}])
    gltf.document.update(nodes=[{"mesh": 0}], scenes=[{"nodes": [0]}])
    return gltf


def sunny_sky() -> bytes:
    """A Radiance file of a blue sky, a small sun and a brown ground."""
    v, u = np.mgrid[0:256, 0:512] / np.array([256, 512])[:, None, None]
    light = np.where(v[..., None] < 0.5, [0.25, 0.35, 0.55] + v[..., None] * 0.6, [0.2, 0.16, 0.12])
    light[np.hypot(2 * (u - 0.9), v - 0.28) < 0.02] = 200, 180, 150
    _, exponent = np.frexp(light.max(-1, keepdims=True))
    pixels = np.concatenate([np.ldexp(light, 8 - exponent), exponent + 128], -1).astype("u1")
    return b"#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n-Y 256 +X 512\n" + bytes(pixels)


def framing_distance(gltf: Gltf) -> float:
    primitives = [primitive for mesh in gltf.document["meshes"] for primitive in mesh["primitives"]]
    boxes = [gltf.document["accessors"][primitive["attributes"]["POSITION"]] for primitive in primitives]
    return 3.4 * float(np.abs([box["min"] + box["max"] for box in boxes]).max())


def error(png: bytes, converged: bytes) -> float:
    """The root mean square, in steps of 255."""
    a, b = (np.asarray(Image.open(io.BytesIO(data)).convert("RGB"), float) for data in (png, converged))
    return float(np.sqrt(np.mean((a - b) ** 2)))


def cycles(subject: Subject, options: Namespace) -> tuple[float, float]:
    """Its error, and its milliseconds beyond those of a frame of one sample, which stand for its start."""
    with tempfile.TemporaryDirectory() as name:
        model, sky, order = (Path(name, file) for file in ("model.glb", "sky.hdr", "order.json"))
        model.write_bytes(subject.glb)
        sky.write_bytes(subject.sky or b"")
        files = {"model": str(model), "environment": subject.sky and str(sky)}
        view = {"distance": subject.distance, "fov": FOV, "side": SIDE, "samples": [PEER_SAMPLES, CONVERGED]}
        order.write_text(json.dumps(files | view))
        script = Path(__file__).with_name("cycles.py")
        command = ["blender", "--background", "--python-exit-code", "1", "--python", str(script), "--", str(order)]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        seconds = json.loads(Path(name, "seconds.json").read_text())
        noisy, converged = (Path(name, f"{samples}.png").read_bytes() for samples in (PEER_SAMPLES, CONVERGED))
    keep_picture(options.pictures, f"{subject.name}-cycles", converged)
    return error(noisy, converged), 1e3 * (seconds[str(PEER_SAMPLES)] - seconds["1"])


def compare(subject: Subject, options: Namespace) -> Row:
    peer_error, peer_ms = cycles(subject, options)
    with rasterd() as server:
        scene: Json = {
            "output": {"width": SIDE},
            "render": {"method": "path-trace", "denoise": False, "tone_mapping": "none"},
            "camera": {"position": [0, 0, subject.distance], "target": [0, 0, 0], "fov": FOV},
            "objects": [{"model": server.upload(subject.glb)}],
            "lights": [],
            "background": "black",
        }
        if subject.sky:
            scene.update(environment=server.upload(subject.sky), background="environment")
        converged = server.timed(scene, f"render.samples={CONVERGED}").png
        answers = [[server.timed(scene, f"render.samples={n}") for _ in range(3)] for n in OWN_SAMPLES]
    keep_picture(options.pictures, f"{subject.name}-rasterd", converged)
    # Time and error are powers of the number of samples, so their logarithms lie on a line.
    errors = np.log([error(same[0].png, converged) for same in answers])
    slope, offset = np.polyfit(errors, np.log([medians(same)["request"] for same in answers]), 1)
    own_ms = math.exp(slope * math.log(peer_error) + offset)
    return {
        f"At {SIDE}²": subject.name,
        f"Cycles's error at {PEER_SAMPLES} samples": peer_error,
        "Ours": math.exp(errors[OWN_SAMPLES.index(PEER_SAMPLES)]),
        "Cycles ms": peer_ms,
        "Our ms to its error": own_ms,
        "Ratio": at_least(peer_ms / own_ms, 2),
    }


def run(options: Namespace) -> None:
    print(f"Peer: {subprocess.check_output(['blender', '--version'], text=True).splitlines()[0]}.\n")
    gltf = read_gltf(options.gltf) if options.gltf else textured_model()
    subjects = [
        Subject("Cornell box", cornell_box().glb(), 3.8),
        Subject("glTF under a sky", gltf.glb(), framing_distance(gltf), sunny_sky()),
    ]
    print_table([compare(subject, options) for subject in subjects])
