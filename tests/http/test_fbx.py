"""FBX files with the traits of their exporters, whose bounds and colours are worked out by hand."""

import math
import random

import numpy as np
import pytest
from fbx_files import ENCODINGS, FbxFile, make_layer
from model_checks import describe_model, get_albedos, get_bounds, get_opacity, get_warning_codes, render_front
from scene_parts import png, srgb

BLENDER = "Blender (stable FBX IO) - 4.2.0 - 5.12.3"
RED, GREEN, BLUE, WHITE = [255, 0, 0], [0, 255, 0], [0, 0, 255], [255, 255, 255]
QUADRANTS = png([[RED] * 8 + [GREEN] * 8] * 8 + [[BLUE] * 8 + [WHITE] * 8] * 8)
UNIT_SQUARE = [0, 0, 0, 1, 1, 0]


def approx(expected):
    return pytest.approx(expected, abs=1e-4)


def make_translation(x, y, z):
    return [1., 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, x, y, z, 1]


def make_square(properties, *layers, **arguments):
    """Returns a file with one square, and the ID of its material, which has `properties`."""
    file = FbxFile(**arguments)
    model = file.add_model()
    file.add_square(model, *layers)
    return file, file.add_material(model, properties)


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_names_and_the_unit_are_kept(server, encoding):
    file = FbxFile(UnitScaleFactor=2.54)
    seat = file.add_model("Sitzfläche", file.add_model("chair"))
    file.add_square(seat)
    file.add_material(seat, {}, "oak")
    description = describe_model(server, file.encode(encoding))
    assert description["part_names"] == ["chair", "Sitzfläche"]
    assert (description["material_names"], description["unit"], description["format"]) == (["oak"], "in", "fbx")
    assert get_bounds(server, file.encode(encoding)) == UNIT_SQUARE


@pytest.mark.parametrize("parent, child, expected", [
    ({}, {"Lcl Rotation": (0, 0, 90), "RotationPivot": (1, 1, 0)}, [1, 0, 0, 2, 1, 0]),
    ({}, {"Lcl Scaling": (2, 2, 2), "ScalingPivot": (1, 0, 0), "ScalingOffset": (0, 5, 0)}, [-1, 5, 0, 1, 7, 0]),
    ({}, {"PreRotation": (0, 0, 90), "Lcl Rotation": (90, 0, 0)}, [0, 0, 0, 0, 1, 1]),
    ({}, {"PreRotation": (0, 0, 90), "RotationActive": 0}, UNIT_SQUARE),
    ({}, {"PostRotation": (0, 0, 90)}, [0, -1, 0, 1, 0, 0]),
    ({}, {"Lcl Rotation": (90, 0, 90), "RotationOrder": 5}, [-1, 0, 0, 0, 0, 1]),
    ({"GeometricTranslation": (9, 9, 9)}, {"GeometricScaling": (2, 3, 1)}, [0, 0, 0, 2, 3, 0]),
    ({"Lcl Scaling": (3, 1, 1)}, {"Lcl Rotation": (0, 0, 90), "InheritType": 1}, [-3, 0, 0, 0, 1, 0]),
    ({"Lcl Scaling": (3, 1, 1)}, {"Lcl Rotation": (0, 0, 90), "InheritType": 0}, [-1, 0, 0, 0, 3, 0]),
    ({"Lcl Scaling": (3, 3, 3)}, {"Lcl Translation": (1, 0, 0), "InheritType": 2}, [3, 0, 0, 4, 1, 0]),
])
def test_the_transform_chain(server, parent, child, expected):
    file = FbxFile()
    file.add_square(file.add_model("child", file.add_model("parent", 0, parent), child))
    assert get_bounds(server, file.encode()) == approx(expected)


@pytest.mark.parametrize("axes, expected", [
    ({"UpAxis": 2}, [0, 0, -1, 1, 0, 0]),
    ({"UpAxis": 1, "UpAxisSign": -1}, [0, -1, 0, 1, 0, 0]),
    ({"UpAxis": 2, "FrontAxis": 0, "CoordAxis": 1}, [0, 0, 0, 1, 0, 1]),
])
def test_the_axes_are_turned_upright(server, axes, expected):
    assert get_bounds(server, make_square({}, **axes)[0].encode()) == approx(expected)


@pytest.mark.parametrize("creator, parent, name, own, is_drawn", [
    ("Maya", {}, "box", {}, True),
    ("Maya", {}, "box", {"Visibility": 0.0}, False),
    ("Maya", {}, "box", {"Show": 0}, False),
    ("Maya", {"Visibility": 0.0}, "box", {}, False),
    ("Maya", {"Visibility": 0.0}, "box", {"Visibility Inheritance": 0}, True),
    (BLENDER, {"Visibility": 0.0}, "box", {}, True),
    ("Maya", {}, "UCX_rock_01", {}, False),
    ("Maya", {}, "UBX_rock", {}, False),
    ("Maya", {}, "UCP_205_bearing", {}, True),
    ("Maya", {}, "rock_LOD1", {}, False),
    ("Maya", {}, "tree_LOD1", {}, True),
])
def test_hidden_meshes_colliders_and_coarser_levels_are_not_drawn(server, creator, parent, name, own, is_drawn):
    file = FbxFile(creator)
    file.add_square(file.add_model("rock_LOD0"))
    file.add_square(file.add_model(name, file.add_model("group", 0, parent), own))
    assert describe_model(server, file.encode())["triangles"] == (4 if is_drawn else 2)


def test_a_lod_group_shows_its_first_level_and_a_wholly_hidden_file_shows_all(server):
    file = FbxFile()
    group = file.add_object("Model", "LodGroup", 0)
    for name in ("fine", "coarse"):
        file.add_square(file.add_model(name, group))
    assert describe_model(server, file.encode())["part_names"] == ["fine"]
    file = FbxFile()
    file.add_square(file.add_model("only", 0, {"Visibility": 0.0}))
    assert describe_model(server, file.encode())["triangles"] == 2


@pytest.mark.parametrize("creator, properties, expected", [
    ("Maya", {"DiffuseColor": (0.6, 0.4, 0.2)}, [153, 102, 51]),
    (BLENDER, {"DiffuseColor": (0.6, 0.4, 0.2)}, [srgb(0.6), srgb(0.4), srgb(0.2)]),
    ("Maya", {"DiffuseColor": (1, 0, 0), "DiffuseFactor": 0.5}, [srgb(0.5), 0, 0]),
    ("Maya", {"DiffuseColor": (0, 0, 0), "Maya|baseColor": (0.5, 0, 1)}, [srgb(0.5), 0, 255]),
    ("3ds Max", {"3dsMax|Parameters|base_color": (0, 0.5, 1, 1)}, [0, srgb(0.5), 255]),
])
def test_colors_are_in_the_exporters_color_space(server, creator, properties, expected):
    body = make_square(properties, creator=creator)[0].encode()
    assert get_albedos(server, body)[0, 0] == pytest.approx(expected, abs=1.5)


@pytest.mark.parametrize("creator, properties, expected", [
    ("Maya", {"TransparentColor": (0.75, 0.75, 0.75), "TransparencyFactor": 1}, 0.25),
    ("Maya", {"TransparentColor": (0, 0, 0), "TransparencyFactor": 1}, 1),
    ("3ds Max", {"TransparentColor": (1, 1, 1), "TransparencyFactor": 0.4}, 0.6),
    ("3ds Max", {"TransparentColor": (1, 1, 1), "TransparencyFactor": 1}, 1),
    ("Unity", {"TransparencyFactor": 1, "Opacity": 0.5}, 0.5),
    ("Unity", {"Opacity": 0}, 1),
    (BLENDER, {"TransparentColor": (0.1, 0.1, 0.1), "TransparencyFactor": 0.7}, 0.3),
])
def test_opacity(server, creator, properties, expected):
    assert get_opacity(server, make_square(properties, creator=creator)[0].encode()) == pytest.approx(expected, abs=.01)


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_an_embedded_texture_replaces_the_color_and_vertex_colors(server, encoding):
    uvs = make_layer("UV", UV=[1., 1, 0, 0, 0, 1, 1, 0], UVIndex=[1, 3, 0, 2])
    masks = make_layer("Color", "AllSame", Colors=[1., 0, 0, 1])
    file, material = make_square({"DiffuseColor": (0, 0, 0)}, uvs, masks)
    file.add_texture(material, "DiffuseColor", "D:\\art\\paint.png", QUADRANTS)
    assert get_albedos(server, file.encode(encoding)).tolist() == [[RED, GREEN], [BLUE, WHITE]]


@pytest.mark.parametrize("properties, expected", [
    ({"UVSet": "mirrored"}, [[GREEN, RED], [WHITE, BLUE]]),
    ({"UVSet": "absent"}, [[RED, GREEN], [BLUE, WHITE]]),
    ({"Translation": (0, 0.5, 0)}, [[BLUE, WHITE], [RED, GREEN]]),
    ({"Scaling": (1, 0.4, 1)}, [[BLUE, WHITE], [BLUE, WHITE]]),
])
def test_a_texture_has_its_uv_set_and_placement(server, properties, expected):
    layers = [make_layer("UV", Name=name, UV=uvs) for name, uvs in [
        ("map1", [0., 0, 1, 0, 1, 1, 0, 1]), ("lightmap", [0.] * 8), ("mirrored", [1., 0, 0, 0, 0, 1, 1, 1])]]
    file, material = make_square({}, *layers)
    file.add_texture(material, "DiffuseColor", "paint.png", QUADRANTS, **properties)
    assert np.abs(get_albedos(server, file.encode()) - expected).max() < 8


def test_missing_textures_leave_the_color_and_no_glow(server):
    plain, _ = make_square({"DiffuseColor": (0.6, 0, 0)})
    file, material = make_square({"DiffuseColor": (0.6, 0, 0), "EmissiveColor": (1, 1, 1)})
    file.add_texture(material, "DiffuseColor", "paint.png", None)
    file.add_texture(material, "EmissiveColor", "glow.png", None)
    assert get_warning_codes(server, file.encode()) == ["missing-texture"] * 2
    assert (render_front(server, file.encode()) == render_front(server, plain.encode())).all()


@pytest.mark.parametrize("targets, expected", [
    (["DiffuseColor"], 1), (["DiffuseColor", "TransparentColor"], 0.4), (["TransparencyFactor"], 0.4)])
def test_a_textures_alpha_counts_only_on_a_transparency_input(server, targets, expected):
    file, material = make_square({})
    for target in targets:
        file.add_texture(material, target, "hair.png", png([[(255, 0, 0, 102)]]))
    assert get_opacity(server, file.encode()) == pytest.approx(expected, abs=0.01)


def test_each_face_has_the_material_of_its_slot(server):
    file = FbxFile()
    model = file.add_model()
    file.add_object("Geometry", "Mesh", model, children=[make_layer("Material", "ByPolygon", Materials=[1, 0])],
                    Vertices=[0., 0, 0, 1, 0, 0, 1, 1, 0, 0, 1, 0], PolygonVertexIndex=[0, 1, ~3, 1, 2, ~3])
    file.add_material(model, {"DiffuseColor": (1, 0, 0)})
    file.add_material(model, {"DiffuseColor": (0, 0, 1)})
    albedos = get_albedos(server, file.encode())
    assert (albedos[0, 1].tolist(), albedos[1, 0].tolist()) == (RED, BLUE)


@pytest.mark.parametrize("transform", [(0, -4, 7), (0, 0, 7)], ids=["in the bone's space", "in world space"])
def test_a_skin_is_posed_and_animated(server, transform):
    """The mesh is at z = 7. Its top edge follows a bone that was bound at y = 4 and stands at y = 6."""
    file = FbxFile()
    geometry = file.add_square(file.add_model("skin", 0, {"Lcl Translation": (0, 0, 7)}))
    bone = file.add_model("bone", 0, {"Lcl Translation": (0, 6, 0)})
    skin = file.add_object("Deformer", "Skin", geometry)
    file.connect(bone, file.add_object("Deformer", "Cluster", skin, Indexes=[2, 3], Weights=[1., 1.],
                                       Transform=make_translation(*transform), TransformLink=make_translation(0, 4, 0)))
    file.add_animation("rise", bone, "Lcl Translation", "d|Y", {0: 6., 2: 10.})
    assert get_bounds(server, file.encode()) == approx([0, 0, 7, 1, 3, 7])
    assert get_bounds(server, file.encode(), animation="rise", time=0.5) == approx([0, 0, 7, 1, 4, 7])


@pytest.mark.parametrize("encoding", ENCODINGS)
@pytest.mark.parametrize("flags, expected", [(2, 0), (4, 2), (8, 1.25)], ids=["constant", "linear", "cubic"])
def test_keys_have_their_interpolation(server, encoding, flags, expected):
    file = FbxFile()
    model = file.add_model()
    file.add_square(model)
    file.add_animation("move", model, "Lcl Translation", "d|X", {0: 0., 2: 8.}, KeyAttrFlags=[flags],
                       KeyAttrDataFloat=[0, 0, 0, 0], KeyAttrRefCount=[2])
    assert get_bounds(server, file.encode(encoding), time=0.5)[0] == approx(expected)


def test_a_full_turn_between_two_keys_is_played(server):
    file = FbxFile()
    model = file.add_model()
    file.add_square(model)
    file.add_animation("spin", model, "Lcl Rotation", "d|Z", {0: 0., 2: 360.})
    assert get_bounds(server, file.encode(), time=1) == approx([-1, -1, 0, 0, 0, 0])


def test_a_blend_shape_has_its_weight_and_its_animation(server):
    file = FbxFile()
    blend = file.add_object("Deformer", "BlendShape", file.add_square(file.add_model()))
    channel = file.add_object("Deformer", "BlendShapeChannel", blend, DeformPercent=25.)
    file.add_object("Geometry", "Shape", channel, Indexes=[2], Vertices=[0., 0, 8])
    file.add_animation("smile", channel, "DeformPercent", "d|DeformPercent", {0: 0., 1: 100.})
    assert get_bounds(server, file.encode()) == approx([0, 0, 0, 1, 1, 2])
    assert get_bounds(server, file.encode(), time=0.5) == approx([0, 0, 0, 1, 1, 4])


def test_a_camera_looks_along_its_x_axis(server):
    """From a distance of 1, a field of view of 90 degrees is 2 high, so the square fills a quarter."""
    file, _ = make_square({})
    camera = file.add_model("front", 0, {"Lcl Translation": (0, 0, 1), "Lcl Rotation": (0, 90, 0)})
    file.add_object("NodeAttribute", "Camera", camera, properties={"FieldOfView": 90.})
    alpha = server.render(file.encode(), width=32, ground="false", background="transparent",
                          **{"camera.from_model": "front"}).image().getchannel("A")
    assert alpha.point(lambda value: value > 127).getbbox() == (16, 0, 32, 16)


@pytest.mark.parametrize("light_type", [0, 1, 2], ids=["point", "directional", "spot"])
def test_a_strong_light_brightens_the_model_without_saturating_it(server, light_type):
    file, _ = make_square({"DiffuseColor": (0.5, 0.5, 0.5)})
    unlit = render_front(server, file.encode())[16, 16, 0]
    lamp = file.add_model("lamp", 0, {"Lcl Translation": (0.5, 0.5, 300), "Lcl Rotation": (90, 0, 0)})
    file.add_object("NodeAttribute", "Light", lamp, properties={"LightType": light_type, "Intensity": 1e5})
    assert unlit + 5 < render_front(server, file.encode())[16, 16, 0] < unlit + 60


def test_what_is_not_drawn_gets_a_warning(server):
    file, _ = make_square({})
    file.add_object("Geometry", "NurbsSurface", file.add_model("hull"))
    file.add_object("Geometry", "Mesh", file.add_model(), Vertices=[math.nan, 0, 0, 1, 0, 0, 0, 1, 0],
                    PolygonVertexIndex=[0, 1, ~2])
    assert get_warning_codes(server, file.encode()) == ["unsupported-geometry", "non-finite-coordinates"]


def test_errors_name_the_format_and_never_gltf(server):
    def get_error(body):
        detail = server.post("/v1/render", body).problem(422)["detail"]
        assert "FBX" in detail and "glTF" not in detail
        return detail

    file, _ = make_square({})
    assert "version is 6.1" in get_error(file.encode(version=6100))
    file.add_square(file.add_model("far", 0, {"Lcl Translation": (1e30, 0, 0)}))
    assert "moves or scales it" in get_error(file.encode())
    file.add_object("Geometry", "Mesh", file.add_model(), name="torn", Vertices=[0.] * 3, PolygonVertexIndex=[0, ~5])
    assert '"torn" refers to vertex 5' in get_error(file.encode())


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_a_truncated_file_is_rejected(server, encoding):
    body = make_square({})[0].encode(encoding)
    for size in random.Random(1).sample(range(30, len(body) - 30), 10):
        assert "crashed" not in server.post("/v1/render", body[:size]).problem(422)["detail"]
