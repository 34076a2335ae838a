"""The formats that go through rasterd-convert, and what happens when it is missing or misbehaves."""

import os
import struct
import subprocess
import time

import pytest
from harness import multipart, wait_until
from scene_parts import collada, png

OFF = b"OFF\n4 2 0\n0 0 0\n1 0 0\n0 2 0\n0 0 3\n3 0 1 2\n3 0 2 3\n"


def three_ds():
    def chunk(kind, content):
        return struct.pack("<HI", kind, 6 + len(content)) + content

    points = chunk(0x4110, struct.pack("<H12f", 4, 0, 0, 0, 1, 0, 0, 0, 3, 0, 0, 0, 2))
    faces = chunk(0x4120, struct.pack("<9H", 2, 0, 1, 2, 0, 0, 2, 3, 0))
    return chunk(0x4D4D, chunk(0x3D3D, chunk(0x4000, b"wedge\0" + chunk(0x4100, points + faces))))


FBX = b"""; FBX 7.4.0 project file
FBXHeaderExtension:  {
  FBXVersion: 7400
}
GlobalSettings:  {
  Properties70:  {
    P: "UpAxis", "int", "Integer", "",2
  }
}
Objects:  {
  Geometry: 1, "Geometry::", "Mesh" {
    Vertices: *12 {
      a: 0,0,0,1,0,0,0,3,0,0,0,2
    }
    PolygonVertexIndex: *6 {
      a: 0,1,-3,0,2,-4
    }
  }
  Model: 2, "Model::wedge", "Mesh" {
    Version: 232
  }
}
Connections:  {
  C: "OO",2,0
  C: "OO",1,2
}
"""


@pytest.mark.parametrize(
    "body, size",
    [(OFF, [1, 2, 3]), (collada(), [1, 3, 0]), (three_ds(), [1, 2, 3]), (FBX, [1, 2, 3])],
    ids=["off", "dae", "3ds", "fbx"],
)
def test_a_model_stands_upright_in_its_own_units(server, body, size):
    stats = server.stats(body, width=16)
    assert stats["triangles"]["total"] == 2
    assert [b - a for a, b in zip(stats["bounds"]["min"], stats["bounds"]["max"])] == pytest.approx(size, abs=1e-5)


def test_a_texture_comes_from_the_upload_and_never_from_the_disk(server, tmp_path):
    paint = png([[(255, 0, 0)], [(0, 0, 255)]])
    path = tmp_path / "paint.png"
    path.write_bytes(paint)
    assert [w["code"] for w in server.stats(collada(path), width=16)["warnings"]] == ["missing-texture"]
    body = multipart({"square.dae": collada(path), "paint.png": paint})
    picture = server.render(body, width=40, azimuth=0, elevation=0).image()
    top, bottom = picture.getpixel((20, 12)), picture.getpixel((20, 28))
    assert top[0] > 3 * top[2] and bottom[2] > 3 * bottom[0]


def test_a_damaged_file_is_refused_with_the_cause(server):
    assert "COLLADA file, but cannot be read: " in server.post("/v1/render", collada()[:600]).problem(422)["detail"]


def test_without_the_converter_the_answer_says_what_to_install(start_server, tmp_path):
    server = start_server("--converter", tmp_path / "absent")
    detail = server.post("/v1/render", FBX).problem(415)["detail"]
    assert "an FBX file" in detail and "libassimp-dev" in detail


def stand_in(folder, script):
    path = folder / "convert"
    path.write_text(f"#!/bin/sh\n{script}\n")
    path.chmod(0o755)
    return path


@pytest.mark.parametrize("signal, cause", [("SEGV", "crashed"), ("KILL", "ran out of time")])
def test_the_converters_death_is_a_422(start_server, tmp_path, signal, cause):
    server = start_server("--converter", stand_in(tmp_path, f"kill -{signal} $$"))
    assert cause in server.post("/v1/render", FBX).problem(422)["detail"]


def test_the_deadline_ends_the_converter(start_server, tmp_path):
    script = f"echo $$ >{tmp_path}/pid; exec /bin/sleep 60"
    server = start_server("--converter", stand_in(tmp_path, script), "--timeout", 0.5)
    start = time.monotonic()
    server.post("/v1/render", FBX).problem(504)
    assert time.monotonic() - start < 0.5 + 20 * 0.2
    assert not os.path.exists("/proc/" + (tmp_path / "pid").read_text().strip())


def test_the_converter_works_inside_its_sandbox(tmp_path):
    """Its output is a pipe that nobody reads, which holds it still once the model is converted."""
    points = 20000
    model = tmp_path / "strip.fbx"
    vertices = ",".join(f"{i},{i % 2},0" for i in range(points))
    faces = ",".join(f"{i},{i + 1},{~(i + 2)}" for i in range(points - 2))
    model.write_text(FBX.decode().replace("0,0,0,1,0,0,0,3,0,0,0,2", vertices).replace("0,1,-3,0,2,-4", faces))
    program = os.environ.get("RASTERD_BINARY", "build/rasterd") + "-convert"
    with model.open() as file, subprocess.Popen([program, "fbx", "200000000", "7"], stdin=file, stdout=-1) as child:
        wait_until(lambda: child.stdout.peek(4))
        with open(f"/proc/{child.pid}/status") as status, open(f"/proc/{child.pid}/limits") as limits:
            assert "Seccomp:\t2" in status.read()
            soft = {line[:26].strip(): line[26:].split()[0] for line in limits}
            assert soft["Max cpu time"] == "7"
            assert int(soft["Max data size"]) + int(soft["Max file size"]) == 200000000
        assert child.stdout.read().startswith(b"glTF")
