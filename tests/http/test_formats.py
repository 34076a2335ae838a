"""Models as they are really sent: zipped, gzipped, as multipart, and at any size or place."""

import gzip
import io
import itertools
import struct
import time
import zipfile
import zlib

import pytest
from harness import multipart
from PIL import Image, ImageChops

FACES = [(1, 2, 4, 3), (5, 7, 8, 6), (1, 5, 6, 2), (3, 4, 8, 7), (1, 3, 7, 5), (2, 6, 8, 4)]


def cube(size=1.0, offset=0.0):
    lines = ["v %r %r %r" % corner for corner in itertools.product((offset, offset + size), repeat=3)]
    return "\n".join(lines + ["f %d %d %d %d" % face for face in FACES]).encode()


def zipped(files, method=zipfile.ZIP_DEFLATED):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", method) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def red_cube():
    png = io.BytesIO()
    Image.new("RGB", (2, 2), "red").save(png, "PNG")
    return {
        "cube.obj": b"mtllib cube.mtl\nusemtl wood\n" + cube(),
        "cube.mtl": b"newmtl wood\nmap_Kd C:\\Users\\me\\Wood.PNG\n",
        "maps/wood.png": png.getvalue(),
    }


def assert_red(server, body):
    response = server.render(body, width=32)
    red, green, blue, alpha = response.image().getpixel((16, 20))
    assert red > 100 and max(green, blue) < red / 2 and alpha == 255
    assert "Rasterd-Warnings" not in response.headers


@pytest.mark.parametrize("method", [zipfile.ZIP_DEFLATED, zipfile.ZIP_STORED])
def test_a_zip_may_have_a_top_folder_and_macos_litter(server, method):
    files = {"cube/": b"", "__MACOSX/cube/._cube.obj": cube() * 9, "cube/.DS_Store": b"\0\0\0\1Bud1"}
    assert_red(server, zipped({**files, **{f"cube/{name}": data for name, data in red_cube().items()}}, method))


def test_files_may_come_as_multipart_or_packed_twice(server):
    assert_red(server, multipart(red_cube()))
    assert_red(server, gzip.compress(zipped(red_cube())))
    assert_red(server, zipped({"download.zip": zipped(red_cube()), "licence.txt": b"free"}))


def test_a_gzip_is_read_to_its_last_member(server):
    text = b"# padding\n" * 100_000 + cube()
    for body in gzip.compress(text), gzip.compress(text[:-20]) + gzip.compress(text[-20:]):
        assert server.stats(body, width=16)["triangles"]["total"] == 12


def test_damaged_archives_are_named(server):
    archive = zipped({"cube.obj": cube()})
    assert "gzip is damaged or cut off" in server.render(gzip.compress(cube())[:-9]).problem(422)["detail"]
    assert "zip is damaged or cut off" in server.render(archive[:-30]).problem(422)["detail"]
    flipped = archive[:50] + bytes([archive[50] ^ 1]) + archive[51:]
    assert '"cube.obj" in the zip' in server.render(flipped).problem(422)["detail"]


def test_bombs_are_refused_at_once(server):
    deflater = zlib.compressobj(9, wbits=-15)
    mebibyte = deflater.compress(bytes(1 << 20)) + deflater.flush(zlib.Z_FULL_FLUSH)

    def claiming(size):
        archive = bytearray(zipped({"bomb.stl": mebibyte * 3000 + b"\3\0"}, zipfile.ZIP_STORED))
        for method in 8, archive.rindex(b"PK\1\2") + 10:
            struct.pack_into("<H", archive, method, zipfile.ZIP_DEFLATED)
            struct.pack_into("<I", archive, method + 14, size)
        return bytes(archive)

    bombs = [
        (claiming(3000 << 20), "--max-inflated"),
        (claiming(1000), "damaged"),
        (gzip.compress(b"")[:10] + mebibyte * 5000 + b"\3\0" + bytes(8), "--max-inflated"),
    ]
    for body, words in bombs:
        start = time.monotonic()
        assert words in server.render(body).problem(422)["detail"]
        assert time.monotonic() - start < 20


@pytest.mark.parametrize("size, offset", [(1e-6, 0), (1e6, 0), (1, 1e7 + 0.3)])
def test_a_cube_looks_the_same_at_any_size_and_place(server, size, offset):
    usual, other = (
        server.render(body, width=64, background="white").image() for body in (cube(), cube(size, offset))
    )
    differences = ImageChops.difference(usual, other).convert("L").histogram()
    assert sum(differences[3:]) <= 4


def test_a_truncated_model_is_drawn_with_a_warning(server):
    facet = b"facet normal 0 0 1\nouter loop\nvertex 0 0 0\nvertex 1 0 0\nvertex 0 1 1\nendloop\nendfacet\n"
    for body in b"solid part\n" + facet, cube().partition(b"f ")[0]:
        assert "truncated-file" in [warning["code"] for warning in server.stats(body, width=16)["warnings"]]


def test_each_udim_tile_shows_on_its_half_of_a_face(server):
    files = {
        "scan.obj": b"mtllib scan.mtl\nusemtl skin\nv 0 0 0\nv 2 0 0\nv 2 2 0\nv 0 2 0\n"
        b"vt 0 0\nvt 2 0\nvt 2 1\nvt 0 1\nf 1/1 2/2 3/3 4/4\n",
        "scan.mtl": b"newmtl skin\nmap_Kd skin.<UDIM>.png\n",
    }
    for number, color in (1001, "red"), (1002, "blue"):
        png = io.BytesIO()
        Image.new("RGB", (2, 2), color).save(png, "PNG")
        files[f"skin.{number}.png"] = png.getvalue()
    image = server.render(zipped(files), width=32, height=32, view="front", **{"pass": "albedo"}).image()
    for y in 8, 24:
        assert image.getpixel((14, y))[:3] == (255, 0, 0) and image.getpixel((18, y))[:3] == (0, 0, 255)


def test_groups_and_materials_are_named_in_the_description(server):
    body = b"# File units = inches\no crate\ng lid\nusemtl pine\n" + cube()
    description = server.post("/v1/assets", body).json()
    assert description["part_names"] == ["crate", "lid"]
    assert (description["material_names"], description["unit"]) == (["pine"], "in")
