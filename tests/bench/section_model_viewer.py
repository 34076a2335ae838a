"""A textured glTF that neither side has seen, beside model-viewer in a running headless Chromium."""

from __future__ import annotations

import shutil
import subprocess
import tempfile
from argparse import Namespace
from pathlib import Path
from statistics import median

import numpy as np
from files import Gltf, gltf_of, read_gltf
from measure import TOOLS, check_drawn, descendants, keep_picture, medians, phase_list, rasterd, sampled_peak_mb
from PIL import Image
from scenes import Array, ring
from tables import at_least, print_table

SIDE, TEXTURE_SIDE = 1024, 2048
VERSION = "4.4.0"
PACKAGES = [f"@google/model-viewer@{VERSION}", "playwright-core@1.66.1"]


def mottled(rng: np.random.Generator, low: list[int], high: list[int]) -> Array:
    """Smooth patches with a fine grain, which make a PNG of about the size of a painted texture's."""
    patches = Image.fromarray(rng.integers(low, high, (48, 48, 3)).astype("u1"))
    grain = rng.random((TEXTURE_SIDE, TEXTURE_SIDE, 1)) < 0.1
    return np.asarray(np.asarray(patches.resize((TEXTURE_SIDE, TEXTURE_SIDE), Image.BILINEAR)) + grain, "u1")


def textured_model() -> Gltf:
    """A ring of 16,000 triangles with colour, normal, and occlusion-roughness-metal maps."""
    rng, gltf = np.random.default_rng(1), gltf_of(ring(160, 50, 0.25))
    color = gltf.add_texture(mottled(rng, [60, 60, 60], [230, 230, 230]))
    normal = gltf.add_texture(mottled(rng, [100, 100, 245], [156, 156, 254]))
    finish = gltf.add_texture(mottled(rng, [200, 60, 0], [254, 200, 254]))
    pbr = {"baseColorTexture": color, "metallicRoughnessTexture": finish}
    gltf.document["materials"] = [{"pbrMetallicRoughness": pbr, "normalTexture": normal, "occlusionTexture": finish}]
    gltf.document["meshes"][0]["primitives"][0]["material"] = 0
    return gltf


def start_viewer() -> subprocess.Popen[str]:
    install = ["npm", "install", "--prefix", str(TOOLS), "--prefer-offline", "--no-audit", "--no-fund", *PACKAGES]
    subprocess.run(install, check=True, stdout=subprocess.DEVNULL)
    command = ["node", Path(__file__).with_name("model_viewer.mjs"), TOOLS, shutil.which("chromium"), SIDE]
    return subprocess.Popen(list(map(str, command)), stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


def reply(viewer: subprocess.Popen[str]) -> str:
    if not viewer.stdout or not (line := viewer.stdout.readline()):
        raise SystemExit("model-viewer failed")
    return line.strip()


def run(options: Namespace) -> None:
    gltf = read_gltf(options.gltf) if options.gltf else textured_model()
    query = f"width={SIDE}"
    with tempfile.TemporaryDirectory() as folder, start_viewer() as viewer, rasterd() as server:
        path, chromium = Path(folder, "model.glb"), reply(viewer)

        def view() -> float:
            path.write_bytes(gltf.glb())
            print(path, file=viewer.stdin, flush=True)
            return float(reply(viewer))

        # The first model warms each side up, and shows what memory one takes.
        peer_mb = sampled_peak_mb(lambda: descendants(viewer.pid), view)
        server.timed(gltf.glb(), query)
        own_mb = server.peak_mb()
        peer_ms = median(view() for _ in range(min(options.runs, 3)))  # each takes seconds
        pictures = {"model-viewer": Path(f"{path}.png").read_bytes()}
        viewer.communicate()
        answers = [server.timed(gltf.glb(), query) for _ in range(options.runs)]

    for maker, png in (pictures | {"rasterd": answers[-1].png}).items():
        keep_picture(options.pictures, f"gltf-{maker}", png)
        check_drawn(maker, png, SIDE)
    ms, name = medians(answers), options.gltf.name if options.gltf else "generated"
    print(f"Peer: model-viewer {VERSION} in Chromium {chromium}. Model: {name}, {len(gltf.data) / 1e6:.1f} MB.\n")
    print_table([
        {"New glTF at 1024²": "model-viewer", "ms": peer_ms, "Peak MB": peer_mb, "Phases, ms": ""},
        {"New glTF at 1024²": "rasterd", "ms": ms["request"], "Peak MB": own_mb, "Phases, ms": phase_list(ms)},
        {
            "New glTF at 1024²": "ratio",
            "ms": at_least(peer_ms / ms["request"], 10),
            "Peak MB": at_least(peer_mb / own_mb, 5),
        },
    ])
