"""What a model gets for the things that its file leaves out: an up axis, normals, tangents, colours, closure."""

import numpy as np
import pytest
from generated_geometry import (make_box, make_cloud, make_directions, make_inline_mesh, make_sphere, merge_geometry,
                                render_pass, write_gltf)
from scene_parts import data_uri, pixels, png, stl_wedge

EDGES = make_box()[0], np.array([[0, 1], [1, 3], [3, 2], [2, 0], [0, 4], [4, 5]])


@pytest.mark.parametrize("up, direction", [("x", [1, 0, 0]), ("-x", [-1, 0, 0]), ("y", [0, 1, 0]),
                                           ("-y", [0, -1, 0]), ("z", [0, 0, 1]), ("-z", [0, 0, -1])])
def test_up_turns_each_axis_to_y(server, up, direction):
    bounds = server.stats(write_gltf((make_box(2, 10 * np.array(direction)), None)), up=up, width=8)["bounds"]
    assert bounds == {"min": [-1, 9, -1], "max": [1, 11, 1]}


@pytest.mark.parametrize("plate, message", [(2, "has no plate"), ("all", "has no plate"),
                                            (0, 'or "all"'), ("any", 'or "all"')])
def test_plate_needs_a_valid_value_and_a_model_with_plates(server, plate, message):
    problem = server.render(write_gltf((make_box(), None)), plate=plate).problem(422)
    assert message in problem["detail"]


@pytest.mark.parametrize("attributes", [{}, {"COLOR_0": [[1, 0, 0]] * 30000}], ids=["no colours", "one colour"])
def test_a_cloud_gets_the_normals_of_its_surface(server, attributes):
    model = write_gltf((make_cloud(make_directions(30000)), None, attributes))
    normals, positions = (render_pass(server, model, name, width=96) for name in ("normal", "position"))
    cosines = np.abs((normals * positions).sum(-1))[positions.any(-1)]
    assert np.percentile(cosines, 1) > np.cos(np.radians(8))


def test_a_cloud_with_photographic_colours_stays_unlit(server):
    colors = np.c_[np.full(5000, 1), np.random.default_rng(1).random((5000, 2))]
    image = pixels(server.render(write_gltf((make_cloud(make_directions(5000)), None, {"COLOR_0": colors})),
                                 width=64, ground=False))
    assert image[image[..., 3] == 255][:, 0].min() == 255


def test_a_cloud_in_a_scene_without_light_keeps_its_colour(server):
    cloud = {"mesh": make_inline_mesh(make_cloud(make_directions(5000))), "material": {"color": "#3366cc"}}
    image = pixels(server.render({"objects": [cloud], "lights": []}, width=32))
    assert image[16, 16].tolist() == [0x33, 0x66, 0xCC, 255]


def test_generated_tangents_shade_as_given_ones(server):
    vertices, triangles = make_sphere(16)
    u, v = (each.ravel() for each in np.meshgrid(np.linspace(0, 1, 17), np.linspace(1, 0, 9)))
    attributes = {"NORMAL": vertices, "TEXCOORD_0": np.c_[u, v]}
    tangents = {"TANGENT": np.c_[np.cos(2 * np.pi * u), 0 * u, -np.sin(2 * np.pi * u), 0 * u + 1]}
    generated, given = (
        render_pass(server, write_gltf(((vertices, triangles[96:160]), {"normalTexture": {"index": 0}}, each),
                                       image=png([[(200, 170, 220)]])), "normal", width=64, azimuth=180, elevation=0)
        for each in (attributes, {**attributes, **tangents}))
    assert np.abs(generated - given).max() < 0.03 and given.any()


OBJ_POINTS = b"v 0 0 0\nv 1 1 0\nv 1 0 1\n"
PLY_EDGES = (b"ply\nformat ascii 1.0\nelement vertex 2\nproperty float x\nproperty float y\nproperty float z\n"
             b"element edge 1\nproperty int vertex1\nproperty int vertex2\nend_header\n0 0 0\n1 1 0\n0 1\n")
UNCOLORED_LINES = {
    "gltf": write_gltf((EDGES, None)),
    "obj": OBJ_POINTS + b"l 1 2 3\n",
    "obj with an undefined material": OBJ_POINTS + b"usemtl wire\nl 1 2 3\n",
    "ply": PLY_EDGES,
    "off": b"OFF\n2 1 0\n0 0 0\n1 1 0\n2 0 1\n",
    "inline": {"objects": [{"mesh": make_inline_mesh(EDGES)}]},
}


@pytest.mark.parametrize("body", UNCOLORED_LINES.values(), ids=UNCOLORED_LINES)
def test_lines_without_a_material_contrast_with_the_background(server, body):
    options = {"width": 64, "ground": False, "render.antialias": "none"}
    assert pixels(server.render(body, background="white", **options))[..., :3].max(-1).min() < 128
    assert pixels(server.render(body, background="#333", **options))[..., :3].min(-1).max() > 150
    assert pixels(server.render(body, color="white", **options))[..., 0].max() == 255


def test_lines_in_a_level_of_detail_contrast_with_the_background(server):
    level = {"below": 1000, "object": {"model": data_uri(UNCOLORED_LINES["obj"])}}
    scene = {"objects": [{"shape": "box", "lod": {"levels": [level]}}], "ground": False}
    options = {"width": 64, "render.antialias": "none"}
    on_white = pixels(server.render(scene, background="white", **options))[..., :3].max(-1)
    assert 0 < np.count_nonzero(on_white < 128) == np.count_nonzero(on_white < 255) < 200
    assert pixels(server.render(scene, background="#333", **options))[..., :3].min(-1).max() > 150


def measure_object(server, scene_object):
    document = {"scene": {"objects": [scene_object]}, "queries": [{"type": "measure", "object": 1}]}
    return server.post("/v1/query", document).ok().json()["results"][0]


def make_cracked_box():
    vertices, triangles = make_box([2, 3, 4])
    faces = triangles.reshape(6, 2, 3)
    return merge_geometry(*((vertices + 1e-4 * shift, face) for shift, face in zip(make_directions(6), faces)))


BOX = make_box([2, 3, 4])
FINE_SPHERE = make_sphere(96)
OPEN_MESHES = {
    "box without a lid": ((BOX[0], BOX[1][2:]), 24),
    "tube": ((BOX[0], BOX[1][4:]), 24),
    "two open boxes": (merge_geometry((BOX[0], BOX[1][2:]), (BOX[0] + 50, BOX[1][:-2])), 48),
    "one flipped triangle": ((BOX[0], np.r_[BOX[1][:1, ::-1], BOX[1][1:]]), 24),
    "cracks": (make_cracked_box(), 24),
    "hemisphere": ((FINE_SPHERE[0], FINE_SPHERE[1][:len(FINE_SPHERE[1]) // 2]), 2 * np.pi / 3),
    "perforated sphere": ((FINE_SPHERE[0], FINE_SPHERE[1][np.random.default_rng(1).random(len(FINE_SPHERE[1])) > 0.05]),
                          4 * np.pi / 3),
    "flat sheet": ((BOX[0], BOX[1][:2]), 0),
}


@pytest.mark.parametrize("name", OPEN_MESHES)
@pytest.mark.parametrize("transform", [{}, {"position": [900, -40, 7], "rotation": [20, 30, 40], "scale": [1, -1, 1]}])
def test_the_volume_estimate_of_an_open_mesh_is_that_of_the_filled_one(server, name, transform):
    geometry, expected = OPEN_MESHES[name]
    result = measure_object(server, {"mesh": make_inline_mesh(geometry), **transform})
    assert result["volume"] is None
    assert result["volume_estimate"] == pytest.approx(expected, rel=0.005, abs=1e-9)


def test_a_measure_has_the_unit_that_all_its_models_share(server):
    gltf, stl = {"model": data_uri(write_gltf((BOX, None)))}, {"model": data_uri(stl_wedge())}
    result = measure_object(server, gltf)
    assert (result["unit"], result["volume_estimate"], result["volume"]) == ("m", 24, 24)
    assert measure_object(server, {"children": [gltf, gltf]})["unit"] == "m"
    assert measure_object(server, {"children": [stl, gltf]})["unit"] is None
    assert measure_object(server, {"shape": "box"})["unit"] is None
