"""Uploads of several files: how references match their names, and several STL files as one model."""

import io
import struct
import subprocess
import zipfile
import zlib

import pytest
from harness import BINARY, environment, multipart
from scene_parts import png, stl_wedge

TEXTURE = png([[(255, 0, 0)]])
OBJ = b"mtllib m.mtl\nv 0 0 0\nv 1 0 0\nv 0 1 0\nvt 0 0\nusemtl a\nf 1/1 2/1 3/1\n"


def write_mtl(reference):
    return b"newmtl a\nmap_Kd " + reference + b"\n"


def write_zip(files):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return file.getvalue()


def write_zip_with_stored_name(reference, stored_name, unicode_path=None):
    """The texture's entry has `stored_name` without the UTF-8 flag, and optionally a Unicode Path field."""
    placeholder = "#" * len(stored_name)
    entry = zipfile.ZipInfo(placeholder)
    if unicode_path:
        field = struct.pack("<BI", 1, zlib.crc32(stored_name)) + unicode_path.encode()
        entry.extra = struct.pack("<2H", 0x7075, len(field)) + field
    files = {"maps/": b"", "m.obj": OBJ, "m.mtl": write_mtl(reference), entry: TEXTURE}
    return write_zip(files).replace(placeholder.encode(), stored_name)


def get_warning_codes(server, body):
    return [warning["code"] for warning in server.stats(body, width=8)["warnings"]]


@pytest.mark.parametrize("pack", [write_zip, multipart])
@pytest.mark.parametrize(
    "reference, name",
    [("t\u00fcr.png", "tu\u0308r.png"), ("tu\u0308r.png", "t\u00fcr.png"),
     ("C:\\\u0416\u00dc.PNG", "a/\u0436u\u0308.png")],
)
def test_a_reference_matches_by_normal_form(server, pack, reference, name):
    assert get_warning_codes(server, pack({"m.obj": OBJ, "m.mtl": write_mtl(reference.encode()), name: TEXTURE})) == []


@pytest.mark.parametrize("encoding, name", [("gbk", "木纹.png"), ("shift_jis", "表面.png"), ("cp866", "кора.png")])
@pytest.mark.parametrize("has_unicode_path", [False, True])
def test_a_reference_matches_the_stored_bytes(server, encoding, name, has_unicode_path):
    stored_name, unicode_path = ("maps/" + name).encode(encoding), "maps/" + name if has_unicode_path else None
    assert get_warning_codes(server, write_zip_with_stored_name(name.encode(encoding), stored_name, unicode_path)) == []
    # Only the zip can say what the bytes mean.
    codes = get_warning_codes(server, write_zip_with_stored_name(name.encode(), stored_name, unicode_path))
    assert codes == ([] if has_unicode_path else ["missing-texture"])


def test_a_name_without_the_utf8_flag_is_code_page_437(server):
    assert get_warning_codes(server, write_zip_with_stored_name("tür.png".encode(), "tür.png".encode("cp437"))) == []


@pytest.mark.parametrize(
    "reference, name",
    [("\u00dc/t\u00fcr.png".encode(), "u\u0308/tu\u0308r.png"), ("tu\u0308r.png".encode(), "t\u00fcr.png"),
     (b"GR\xfcN.png", "gr\udcfcn.png")],
    ids=["decomposed", "composed", "not-utf-8"],
)
def test_a_reference_matches_a_file_on_disk(tmp_path, reference, name):
    for path, content in {"m.obj": OBJ, "m.mtl": write_mtl(reference), name: TEXTURE}.items():
        (tmp_path / path).parent.mkdir(exist_ok=True)
        (tmp_path / path).write_bytes(content)
    command = [BINARY, "render", tmp_path / "m.obj", "width=8", "-o", tmp_path / "out.png"]
    assert b"missing" not in subprocess.run(command, env=environment(), capture_output=True, check=True).stderr


@pytest.mark.parametrize("pack", [write_zip, multipart])
def test_several_stl_files_are_one_model(server, pack):
    stats = server.stats(pack({"a.stl": stl_wedge(b"a"), "b.stl": stl_wedge(b"b"), "c.stl": stl_wedge()}), width=8)
    assert stats["triangles"]["total"] == 6


def test_the_triangle_limit_applies_to_the_sum(start_server):
    body = write_zip({f"{i}.stl": stl_wedge() for i in range(3)})
    assert "--max-triangles" in start_server("--max-triangles", 5).post("/v1/assets", body).problem(422)["detail"]


def test_a_scene_can_name_one_of_several_stl_files(server):
    body = multipart({"scene": b'{"objects": [{"model": "b.stl"}]}', "a.stl": stl_wedge(), "b.stl": stl_wedge()})
    assert server.stats(body, width=8)["triangles"]["total"] == 2


@pytest.mark.parametrize(
    "name, content, title",
    [("a.obj", OBJ + b"f 1 2 9\n", "OBJ"), ("a.dae", b"<COLLADA><asset>", "COLLADA"),
     ("a.gltf", b'{"asset": {"version": "2.0"}, "scenes": [{"nodes": [3]}]}', "glTF"), ("a.zip", b"PK\3\4", "zip"),
     ("a.3mf", write_zip({"3D/3dmodel.model": '<model xmlns="http://schemas.microsoft.com/3dmanufacturing/core"><'}),
      "3MF")],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_error_names_the_file_and_its_format(server, name, content, title):
    detail = server.post("/v1/render", multipart({name: content, "notes.txt": b"notes"})).problem(422)["detail"]
    assert detail.startswith(name + ": ") and title in detail
