"""3DS files, whose bounds and colours are worked out by hand."""

import math
import struct

import pytest
from model_checks import describe_model, get_albedos, get_bounds, get_opacity


def make_chunk(identifier, *contents):
    return struct.pack("<HI", identifier, 6 + sum(map(len, contents))) + b"".join(contents)


def make_square(name=b"wall", material=None, flags=b""):
    """Returns an object: the square from (0, 0, 0) to (1, 0, 1), which stands upright."""
    points = make_chunk(0x4110, struct.pack("<H12f", 4, 0, 0, 0, 1, 0, 0, 1, 0, 1, 0, 0, 1))
    group = make_chunk(0x4130, material + b"\0", struct.pack("<3H", 2, 0, 1)) if material else b""
    faces = make_chunk(0x4120, struct.pack("<9H", 2, 0, 1, 2, 0, 0, 2, 3, 0), group)
    return make_chunk(0x4000, name + b"\0", flags, make_chunk(0x4100, points, faces))


def make_material(name, color, transparency_percent=0):
    return make_chunk(0xAFFF, make_chunk(0xA000, name + b"\0"), make_chunk(0xA020, make_chunk(0x11, bytes(color))),
                      make_chunk(0xA050, make_chunk(0x30, struct.pack("<H", transparency_percent))))


def make_file(*contents, keyframes=b""):
    return make_chunk(0x4D4D, make_chunk(0x0002, struct.pack("<I", 3)), make_chunk(0x3D3D, *contents), keyframes)


def test_a_file_without_materials_is_light_grey(server):
    assert get_albedos(server, make_file(make_square())).min() > 150


def test_a_material_has_its_name_color_and_opacity(server):
    body = make_file(make_material(b"glass", (153, 102, 51), 75), make_square(material=b"glass"))
    assert describe_model(server, body)["material_names"] == ["glass"]
    assert get_albedos(server, body)[0, 0] == pytest.approx([153, 102, 51], abs=1.5)
    assert get_opacity(server, body) == pytest.approx(0.25, abs=0.01)


def test_objects_keep_their_names_and_hidden_ones_are_not_drawn(server):
    body = make_file(make_square(b"collider", flags=make_chunk(0x4010)), make_square(b"door"))
    description = describe_model(server, body)
    assert (description["part_names"], description["triangles"], description["unit"]) == (["door"], 2, None)


def test_the_master_scale_and_padding_change_nothing(server):
    body = make_file(make_chunk(0x0100, struct.pack("<f", 4)), make_square()) + bytes(3)
    assert get_bounds(server, body) == pytest.approx([0, 0, 0, 1, 1, 0], abs=1e-6)


def test_keyframes_play_and_an_object_without_any_is_drawn(server):
    keys = struct.pack("<H8xI", 0, 2) + struct.pack("<IH3f", 0, 0, 0, 0, 0) + struct.pack("<IH3f", 60, 0, 8, 0, 0)
    node = make_chunk(0xB002, make_chunk(0xB010, b"cart\0", struct.pack("<HHh", 0, 0, -1)), make_chunk(0xB020, keys))
    body = make_file(make_square(b"cart"), make_square(b"post"), keyframes=make_chunk(0xB000, node))
    assert get_bounds(server, body, time=1) == pytest.approx([0, 0, 0, 5, 1, 0], abs=1e-5)


def test_cameras_and_lights_are_kept(server):
    """The lens gives a vertical field of view of 90 degrees, so from a distance of 1 the square fills a quarter."""
    focal_length = 2400 / math.degrees(2 * math.atan(4 / 3))
    camera = make_chunk(0x4000, b"front\0", make_chunk(0x4700, struct.pack("<8f", 0, -1, 0, 0, 0, 0, 0, focal_length)))
    light = make_chunk(0x4000, b"bulb\0", make_chunk(0x4600, struct.pack("<3f", 0, -5, 0)))
    body = make_file(make_square(), camera, light)
    assert describe_model(server, body)["lights"] == 1
    image = server.render(body, width=32, ground="false", background="transparent", **{"camera.from_model": "front"})
    assert image.image().getchannel("A").point(lambda value: value > 127).getbbox() == (16, 0, 32, 16)


def test_a_truncated_file_is_rejected(server):
    detail = server.post("/v1/render", make_file(make_square(), make_square(b"roof"))[:-20]).problem(422)["detail"]
    assert "3DS" in detail and "truncated" in detail
