"""Runs the command line in a directory, and creates the files that its tests share."""

from __future__ import annotations

import io
import subprocess
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from harness import BINARY, PATIENCE, environment
from PIL import Image

SQUARE = "v 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\nvt 0 0\nusemtl paint\nf 1/1 2/1 3/1 4/1\n"
RED, BLUE = (255, 0, 0), (0, 0, 255)
FLAT = ["width=8", "view=front", "pass=albedo"]


def run_command(directory: Path, *arguments: str, **options: Any) -> subprocess.CompletedProcess[str]:
    """`options` are those of subprocess.run."""
    streams: dict[str, Any] = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.run([BINARY, *arguments], cwd=directory, env=environment(), text=True, timeout=PATIENCE,
                          check=False, **{**streams, **options})


def render(directory: Path, *arguments: str, **options: Any) -> subprocess.CompletedProcess[str]:
    """Renders the base colour at 8 by 8 pixels."""
    return run_command(directory, "render", *FLAT, *arguments, **options)


def write_files(directory: Path, files: Mapping[str, str | bytes]) -> None:
    for name, content in files.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_bytes(content.encode() if isinstance(content, str) else content)


def list_files(directory: Path) -> list[str]:
    return sorted(str(path.relative_to(directory)) for path in directory.rglob("*") if path.is_file())


def read_files(directory: Path) -> dict[str, bytes]:
    return {name: (directory / name).read_bytes() for name in list_files(directory)}


def create_png(color: tuple[int, int, int]) -> bytes:
    file = io.BytesIO()
    Image.new("RGB", (2, 2), color).save(file, "PNG")
    return file.getvalue()


def create_zip(files: Mapping[str, str | bytes]) -> bytes:
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return file.getvalue()


def create_textured_model(texture: str, statement: str = "map_Kd") -> dict[str, str]:
    return {"m/a.obj": "mtllib a.mtl\n" + SQUARE, "m/a.mtl": f"newmtl paint\n{statement} {texture}\n"}


def get_center_color(path: Path) -> Any:
    return Image.open(path).convert("RGB").getpixel((4, 4))
