"""TGA, BMP, TIFF, GIF and DDS textures. Each must render like a PNG of the pixels that it is known to hold."""

import io
import random
import struct
import zipfile

import numpy as np
import pytest
from harness import BINARY, multipart
from image_files import encode_image, write_bmp, write_dds, write_tga, write_tiff
from PIL import Image
from scene_parts import collada, data_uri, gltf_quad, head_on, pixels, quad

SIZE = (21, 18)  # neither side is a multiple of a block, a tile or a row's alignment
RGBA = np.random.default_rng(1).integers(0, 256, (SIZE[1], SIZE[0], 4), np.uint8)
RGB, GREY = RGBA[..., :3], RGBA[..., 0]
PALETTE = np.random.default_rng(2).integers(0, 256, (256, 3), np.uint8)
EXTRA_SAMPLES, ORIENTATION, PHOTOMETRIC = 338, 274, 262


def render_texture(server, file, size):
    """Returns one RGBA pixel for each texel."""
    texture = {"source": data_uri(file), "filter": "nearest"}
    scene = head_on(quad(color_texture=texture, shading="unlit", color="#ffffff"))
    scene["objects"][0]["scale"] = [size[0] / size[1], 1, 1]
    scene["output"] = {"width": size[0], "height": size[1]}
    return pixels(server.render(scene, background="transparent"))


def assert_decodes_to(server, file, expected, tolerance=0):
    image = (expected if isinstance(expected, Image.Image) else Image.fromarray(expected)).convert("RGBA")
    actual = render_texture(server, file, image.size)
    reference = render_texture(server, encode_image(image, "PNG"), image.size)
    assert np.abs(reference[..., 3] - np.asarray(image)[..., 3]).max() <= 1
    assert np.abs((reference - np.asarray(image))[reference[..., 3] > 0]).max() <= 3
    assert np.abs(actual - reference).max() <= tolerance


def make_image(mode):
    if mode == "P":
        return Image.fromarray(RGB).quantize(100)
    return Image.fromarray(RGBA).convert(mode)


PILLOW_CASES = [
    *(("TGA", mode, {"rle": rle, "orientation": orientation})
      for mode in ("L", "LA", "P", "RGB", "RGBA") for rle, orientation in ((False, 1), (True, -1))),
    ("TGA", "RGB", {"id_section": b"an exporter's name"}),
    *(("BMP", mode, {}) for mode in ("1", "L", "P", "RGB", "RGBA")),
    *(("TIFF", mode, {}) for mode in ("1", "L", "LA", "P", "RGB", "RGBA")),
    *(("TIFF", "RGBA", {"compression": name}) for name in ("tiff_lzw", "tiff_adobe_deflate", "packbits")),
    ("TIFF", "1", {"compression": "group4"}),
    ("GIF", "P", {"interlace": False}),
    ("GIF", "P", {"interlace": True}),
    *(("DDS", mode, {}) for mode in ("RGB", "RGBA")),
]


@pytest.mark.parametrize("file_format, mode, options", PILLOW_CASES, ids=str)
def test_lossless_files_from_pillow(server, file_format, mode, options):
    image = make_image(mode)
    assert_decodes_to(server, encode_image(image, file_format, **options), image)


@pytest.mark.parametrize(
    "file",
    [
        encode_image(make_image("P"), "GIF", transparency=7),
        encode_image(make_image("P"), "GIF", save_all=True, append_images=[make_image("L")]),
        encode_image(make_image("RGB"), "TIFF", save_all=True, append_images=[make_image("L")]),
        encode_image(make_image("RGB"), "TIFF", compression="jpeg"),
        encode_image(make_image("CMYK"), "TIFF"),
    ],
    ids=["gif-transparent", "gif-animated", "tiff-pages", "tiff-jpeg", "tiff-cmyk"],
)
def test_files_match_pillows_reader(server, file):
    assert_decodes_to(server, file, Image.open(io.BytesIO(file)), tolerance=2)


def pad_rows(rows):
    return b"".join(bytes(row).ljust(-(-len(bytes(row)) // 4) * 4, b"\0") for row in rows)


def encode_rle8(indices):
    """Each row is a literal of odd length, a run of 2, and runs of 1."""
    rows = (b"\0\5" + bytes(row[:5]) + b"\0\2" + bytes(row[5:6]) + b"".join(bytes([1, v]) for v in row[7:])
            for row in indices[::-1])
    return b"\0\0".join(rows) + b"\0\1"


def encode_rle4(indices):
    """Each row is a literal of 5 in 3 bytes and padding, and then runs of 2 alternating indices."""
    def pack(row):
        return [row[i] << 4 | row[i + 1] for i in range(0, len(row), 2)]
    return b"\0\0".join(b"\0\5" + bytes(pack([*row[:5], 0])) + b"\0" + b"".join(bytes([2, v]) for v in pack(row[5:]))
                        for row in indices[::-1].tolist()) + b"\0\1"


def make_variants():
    bgra, bgr = RGBA[..., [2, 1, 0, 3]], RGB[..., ::-1]
    runs = GREY.copy()
    runs[:, 6] = runs[:, 5]
    palette = np.c_[PALETTE[:, ::-1], np.zeros(256, np.uint8)].tobytes()
    bits = (RGB > 127).astype("<u2")
    rgb555, rgb565 = bits @ np.array([0x7C00, 0x3E0, 0x1F], "<u2"), bits @ np.array([0xF800, 0x7E0, 0x1F], "<u2")
    saturated = (bits * 255).astype(np.uint8)
    wide = (RGBA.astype(int) * 257 + np.where(RGBA < 128, 100, -100)).astype("<u2")
    linear = np.where(RGB <= 10, RGB / 255 / 12.92, ((RGB / 255 + 0.055) / 1.055) ** 2.4)
    thirds = np.dstack([RGB // 3 * 3, np.full(GREY.shape, 85, np.uint8)])
    premultiplied = np.dstack([RGB // 3, thirds[..., 3]])
    return {
        "tga-right-to-left": (write_tga(SIZE, 24, 0x10, bgr[::-1, ::-1].tobytes()), RGB),
        "tga-undeclared-alpha": (write_tga(SIZE, 32, 0x20, bgra.tobytes()), RGBA),
        "tga-zero-alpha": (write_tga(SIZE, 32, 0x20, (bgra * np.uint8([1, 1, 1, 0])).tobytes()), RGB),
        "tga-16-bit": (write_tga(SIZE, 16, 0x20, rgb555.tobytes()), saturated),
        "bmp-top-down": (write_bmp((SIZE[0], -SIZE[1]), 24, pad_rows(bgr)), RGB),
        "bmp-gap": (write_bmp(SIZE, 24, pad_rows(bgr[::-1]), extra=bytes(10)), RGB),
        "bmp-zero-alpha": (write_bmp(SIZE, 32, pad_rows(bgra[::-1] * np.uint8([1, 1, 1, 0]))), RGB),
        "bmp-555": (write_bmp(SIZE, 16, pad_rows(rgb555[::-1])), saturated),
        "bmp-565": (write_bmp(SIZE, 16, pad_rows(rgb565[::-1]), 3, 40, struct.pack("<3I", 0xF800, 0x7E0, 0x1F)),
                    saturated),
        **{f"bmp-alpha-{size}": (write_bmp(SIZE, 32, pad_rows(RGBA[::-1]), 3, size,
                                           struct.pack("<4I", 0xFF, 0xFF00, 0xFF0000, 0xFF000000)), RGBA)
           for size in (56, 108, 124)},
        "bmp-os2": (write_bmp(SIZE, 8, pad_rows(GREY[::-1]), 0, 12, PALETTE[:, ::-1].tobytes()), PALETTE[GREY]),
        "bmp-rle8": (write_bmp(SIZE, 8, encode_rle8(runs), 1, 40, palette), PALETTE[runs]),
        "bmp-rle4": (write_bmp(SIZE, 4, encode_rle4(GREY % 16), 2, 40, palette[:64]), PALETTE[GREY % 16]),
        "tiff-16-bit": (write_tiff(wide, {EXTRA_SAMPLES: [2]}), RGBA),
        "tiff-big-endian": (write_tiff(wide.astype(">u2"), {EXTRA_SAMPLES: [2]}), RGBA),
        "tiff-grey-alpha-16-bit": (write_tiff(wide[..., 2:], {EXTRA_SAMPLES: [2]}), RGBA[..., [2, 2, 2, 3]]),
        "tiff-white-is-zero": (write_tiff(255 - RGBA[..., :1], {PHOTOMETRIC: [0]}), GREY),
        "tiff-float": (write_tiff(linear.astype("<f4"), {}), RGB),
        "tiff-half": (write_tiff(linear.astype("<f2"), {}), RGB),
        "tiff-tiles": (write_tiff(RGB, {}, tile_size=16), RGB),
        "tiff-planes": (write_tiff(RGBA, {EXTRA_SAMPLES: [2]}, is_planar=True), RGBA),
        "tiff-bigtiff": (write_tiff(RGB, {}, is_big=True), RGB),
        "tiff-premultiplied": (write_tiff(premultiplied, {EXTRA_SAMPLES: [1]}), thirds),
        "tiff-extra-channel": (write_tiff(RGBA, {EXTRA_SAMPLES: [0]}), RGB),
        "dds-565": (write_dds(SIZE, rgb565.tobytes(), flags=0x40, masks=(16, 0xF800, 0x7E0, 0x1F, 0)), saturated),
        "dds-luminance": (write_dds(SIZE, GREY.tobytes(), flags=0x20000, masks=(8, 0xFF, 0, 0, 0)), GREY),
        "dds-luminance-alpha": (write_dds(SIZE, RGBA[..., 2:].tobytes(), flags=0x20001,
                                          masks=(16, 0xFF, 0, 0, 0xFF00)), RGBA[..., [2, 2, 2, 3]]),
        "dds-rgba8": (write_dds(SIZE, RGBA.tobytes(), 28), RGBA),
        "dds-bgra8-with-mip-levels": (write_dds(SIZE, bgra.tobytes() + bytes(500), 91), RGBA),
        "dds-bgrx8": (write_dds(SIZE, bgra.tobytes(), 88), RGB),
        "dds-rgba16": (write_dds(SIZE, wide.tobytes(), 11), RGBA),
        "dds-r8": (write_dds(SIZE, GREY.tobytes(), 61), GREY),
    }


VARIANTS = make_variants()


@pytest.mark.parametrize("name", VARIANTS)
def test_variants_that_pillow_does_not_write(server, name):
    assert_decodes_to(server, *VARIANTS[name])


@pytest.mark.parametrize(
    "orientation, method",
    enumerate(["FLIP_LEFT_RIGHT", "ROTATE_180", "FLIP_TOP_BOTTOM", "TRANSPOSE", "ROTATE_270", "TRANSVERSE",
               "ROTATE_90"], 2),
)
@pytest.mark.parametrize("mode", ["RGB", "P"])
def test_tiff_orientation(server, mode, orientation, method):
    file = encode_image(make_image(mode), "TIFF", tiffinfo={ORIENTATION: orientation})
    assert_decodes_to(server, file, make_image(mode).transpose(Image.Transpose[method]))


def make_blocks(size, block_size):
    count = -(-size[0] // 4) * -(-size[1] // 4)
    return np.random.default_rng(3).integers(0, 256, (count, block_size), np.uint8)


@pytest.mark.parametrize("code, block_size", [(b"DXT1", 8), (b"DXT3", 16), (b"DXT5", 16), (b"ATI1", 8)], ids=str)
def test_random_dds_blocks_match_pillows_reader(server, code, block_size):
    file = write_dds((70, 45), make_blocks((70, 45), block_size).tobytes(), code)
    assert_decodes_to(server, file, Image.open(io.BytesIO(file)))


def test_every_bc7_mode_and_partition_matches_pillows_reader(server):
    blocks = make_blocks((256, 128), 16)
    index = np.arange(len(blocks))
    mode, partition = index % 8, index // 8 % 64
    header = blocks.view("<u2")
    header[:, 0] = header[:, 0] >> (mode + 7) << (mode + 7) | (partition << 1 | 1) << mode
    file = write_dds((256, 128), blocks.tobytes(), 98)
    assert_decodes_to(server, file, Image.open(io.BytesIO(file)))


@pytest.mark.parametrize("code", [b"ATI2", 83], ids=str)
def test_bc5_is_a_unit_normal(server, code):
    file = write_dds(SIZE, make_blocks(SIZE, 16).tobytes(), code)
    expected = np.array(Image.open(io.BytesIO(file)))
    z_squared = 1 - ((expected[..., :2] / 127.5 - 1) ** 2).sum(axis=2)
    expected[..., 2] = np.round(127.5 + 127.5 * np.sqrt(z_squared.clip(0)))
    assert_decodes_to(server, file, expected, tolerance=1)


@pytest.mark.parametrize(
    "endpoints, values",
    [((70, -70), [70, -70, 50, 30, 10, -10, -30, -50]), ((-50, 50), [-50, 50, -30, -10, 10, 30, -127, 127])]
)
def test_signed_bc4_maps_minus_one_to_black(server, endpoints, values):
    indices = sum(i % 8 << 3 * i for i in range(16)).to_bytes(6, "little")
    expected = np.round(127.5 + np.array(values * 2) * 127.5 / 127).astype(np.uint8).reshape(4, 4)
    assert_decodes_to(server, write_dds((4, 4), struct.pack("2b", *endpoints) + indices, 81), expected, tolerance=1)


FILES = {name: encode_image(make_image("P").convert("P" if name == "gif" else "RGB"), name)
         for name in ("tga", "bmp", "tiff", "gif", "dds")}
PNG = encode_image(make_image("P"), "PNG")


def write_obj(names):
    """One quad and one material for each texture."""
    obj = "mtllib m.mtl\nvt 0 0\nvt 1 0\nvt 1 1\nvt 0 1\n" + "".join(
        f"usemtl m{i}\nv {i} 0 0\nv {i + 1} 0 0\nv {i + 1} 1 0\nv {i} 1 0\nf -4/1 -3/2 -2/3 -1/4\n"
        for i in range(len(names)))
    mtl = "".join(f"newmtl m{i}\nKd 1 0 0\nmap_Kd {name}\n" for i, name in enumerate(names))
    return {"m.obj": obj.encode(), "m.mtl": mtl.encode()}


def write_3mf(texture):
    model = """<model xmlns="http://schemas.microsoft.com/3dmanufacturing/core/2015/02"
        xmlns:m="http://schemas.microsoft.com/3dmanufacturing/material/2015/02"><resources>
        <m:texture2d id="1" path="/3D/t" contenttype="image/png"/><m:texture2dgroup id="2" texid="1">
        <m:tex2coord u="0" v="0"/><m:tex2coord u="1" v="0"/><m:tex2coord u="0" v="1"/></m:texture2dgroup>
        <object id="3"><mesh><vertices><vertex x="0" y="0" z="0"/><vertex x="1" y="0" z="0"/>
        <vertex x="0" y="0" z="1"/></vertices><triangles><triangle v1="0" v2="1" v3="2" pid="2" p1="0" p2="1" p3="2"/>
        </triangles></mesh></object></resources><build><item objectid="3"/></build></model>"""
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("3D/3dmodel.model", model)
        archive.writestr("3D/t", texture)
    return file.getvalue()


MODELS = {
    "obj": lambda texture: multipart({**write_obj(["t"]), "t": texture}),
    "gltf": lambda texture: gltf_quad({"pbrMetallicRoughness": {"baseColorTexture": {"index": 0}}},
                                      textures=[{"source": 0}], images=[{"uri": data_uri(texture)}]),
    "dae": lambda texture: multipart({"m.dae": collada("t.img"), "t.img": texture}),
    "3mf": write_3mf,
    "environment": lambda texture: {"objects": [{"shape": "sphere"}], "environment": {"source": data_uri(texture)}},
}


@pytest.mark.parametrize("kind", MODELS)
def test_every_format_works_wherever_png_does(server, kind):
    def render(texture):
        return server.render(MODELS[kind](texture), width=32).ok().body
    expected = render(PNG)
    assert expected != render(encode_image(make_image("L"), "PNG"))
    assert [name for name, file in FILES.items() if render(file) != expected] == []


@pytest.mark.parametrize("name", FILES)
def test_an_image_is_an_asset(server, name):
    asset = server.post("/v1/assets", FILES[name]).ok().json()
    assert (asset["type"], asset["format"], asset["width"], asset["height"]) == ("image", name, *SIZE)


@pytest.mark.parametrize("header", [b"BMW wheel", b"DDS part", b"GIF export", b"II", b"MM"])
def test_a_model_that_starts_like_an_image_is_a_model(server, header):
    stl = header.ljust(80) + struct.pack("<I12x9f2x", 1, 0, 0, 0, 1, 0, 0, 0, 1, 0)
    assert server.post("/v1/assets", stl).ok().json()["format"] == "stl"


def test_the_size_limit_applies(start_server):
    server = start_server("--max-texture-size", 20)
    for file in FILES.values():
        detail = server.post("/v1/render", MODELS["obj"](file)).problem(422)["detail"]
        assert "21 by 18" in detail and "--max-texture-size" in detail


def test_the_converters_memory_is_charged_to_the_budget(start_server):
    """The texture fits the budget, but not together with the converter's copies."""
    server = start_server("--max-memory", 128)
    image = Image.new("L", (3500, 3500))
    server.post("/v1/assets", encode_image(image, "PNG")).ok()
    assert "--max-memory" in server.post("/v1/assets", encode_image(image, "TGA", rle=True)).json()["detail"]


TRUNCATION_CASES = {**FILES, "tga-rle": encode_image(make_image("RGB"), "TGA", rle=True),
                    "bmp-rle": VARIANTS["bmp-rle8"][0], "tiff-deflate": VARIANTS["tiff-tiles"][0]}


@pytest.mark.parametrize("name", TRUNCATION_CASES)
def test_a_truncated_image_is_rejected(server, name):
    file = TRUNCATION_CASES[name]
    for size in (len(file) // 3, len(file) - 60):
        assert name.split("-")[0].upper() in server.post("/v1/assets", file[:size]).problem(422)["detail"]


def test_a_mutated_image_is_decoded_or_rejected(server):
    generator = random.Random(5)
    for file in TRUNCATION_CASES.values():
        for _ in range(8):
            mutated = bytearray(file)
            for _ in range(3):
                mutated[generator.randrange(generator.choice([140, len(file)]))] = generator.randrange(256)
            assert server.post("/v1/assets", bytes(mutated)).status in (200, 415, 422)


def test_textures_share_a_process_and_a_damaged_one_affects_no_other(start_server, tmp_path):
    wrapper = tmp_path / "convert"
    wrapper.write_text(f'#!/bin/sh\necho >>{tmp_path}/runs\nexec {BINARY.parent}/rasterd-convert "$@"\n')
    wrapper.chmod(0o755)
    server = start_server("--converter", wrapper)
    images = {f"{i}.img": Image.fromarray(np.roll(RGB, i)) for i in range(100)}

    def render(file_format, damaged):
        files = {name: encode_image(image, file_format, rle=True) for name, image in images.items()}
        body = multipart({**write_obj(images), **files, "40.img": damaged})
        return server.render(body, width=800, height=16, azimuth=0, elevation=0).ok().body, server.stats(body, width=8)

    # Its size puts it in the middle of a batch.
    damaged = encode_image(images["40.img"], "TGA", rle=True)
    actual, stats = render("TGA", damaged[:18] + bytes(len(damaged) - 18))
    assert actual == render("PNG", PNG[:-200])[0]
    assert [warning["detail"].split(":")[0] for warning in stats["warnings"]] == ["40.img"]
    assert len((tmp_path / "runs").read_text()) == 3


def test_without_the_converter_the_warning_says_how_to_install_it(start_server, tmp_path):
    server = start_server("--converter", tmp_path / "absent")
    (warning,) = server.stats(MODELS["obj"](FILES["tga"]), width=8)["warnings"]
    assert warning["code"] == "unreadable-texture" and "libstb-dev" in warning["detail"]
    red, green, _, _ = pixels(server.render(MODELS["obj"](FILES["tga"]), width=16))[8, 8]
    assert red > 2 * green
    assert "a TIFF image needs rasterd-convert" in server.post("/v1/assets", FILES["tiff"]).problem(415)["detail"]
    server.post("/v1/assets", FILES["dds"]).ok()


@pytest.mark.parametrize(
    "file, name",
    [(b"8BPS\0\1", "Photoshop"), (b"v/1\1\2\0", "OpenEXR"), (b"\0\0\0\x20ftypavif", "AVIF"),
     (b"version https://git-lfs.github.com/spec/v1", "Git LFS"), (write_dds((4, 4), bytes(16), 95), "BC6H"),
     (write_dds((4, 4), bytes(16), b"YUY2"), "YUY2")],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_the_warning_names_a_format_that_is_not_read(server, file, name):
    (warning,) = server.stats(MODELS["obj"](file), width=8)["warnings"]
    assert warning["code"] == "unreadable-texture" and name in warning["detail"]
