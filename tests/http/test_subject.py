"""What the camera is fitted to: a model with noise is framed as the clean model is, and no real part is cut off."""

import io
import zipfile

import numpy as np
import pytest
from generated_geometry import (RED, make_box, make_cloud, make_directions, make_inline_mesh, make_material,
                                make_rectangle, make_sphere, merge_geometry, write_gltf)
from PIL import Image
from scene_parts import data_uri, pixels, png

PAINT = make_material(RED)
BALL, SCAN = make_sphere(), make_directions(6000)
TRIANGLE = np.array([[0, 0, 0], [1, 0, 0], [0, 1, 0.5]]), np.array([[0, 1, 2]])
FLOOR = make_rectangle(16, 16, -1)[0][:, [1, 2, 0]], make_rectangle(1, 1)[1]
FLOOR_UVS = {"TEXCOORD_0": [[0, 0], [1, 0], [0, 1], [1, 1]]}
TEXTURED = {"alphaMode": "BLEND", "pbrMetallicRoughness": {"baseColorTexture": {"index": 0}}}


def make_floaters(count, size, min_distance, max_distance):
    centers = make_directions(count, 2) * np.linspace(min_distance, max_distance, count)[:, None]
    return merge_geometry(*((TRIANGLE[0] * size + center, TRIANGLE[1]) for center in centers))


def make_spike():
    vertices = BALL[0].copy()
    vertices[100] *= 500
    return vertices, BALL[1]


def make_disc_image(color, get_alpha):
    return png([[(*color, get_alpha(np.hypot(x - 31.5, y - 31.5) / 32)) for x in range(64)] for y in range(64)])


def write_model(geometry):
    return write_gltf((geometry, PAINT))


SHADOW = make_disc_image((0, 0, 0), lambda radius: int(200 * np.exp(-20 * radius ** 2)))
NOISY_MODELS = {
    "far points": (make_cloud(SCAN), make_cloud(SCAN, 300 * make_directions(5, 2))),
    "extreme point": (make_cloud(SCAN), make_cloud(SCAN, [[0, -1e12, 0]])),
    "scattered points": (make_cloud(SCAN),
                         make_cloud(make_directions(150, 2) * np.linspace(3, 30, 150)[:, None], SCAN)),
    "clump of points": (make_cloud(SCAN), make_cloud(SCAN, 0.05 * make_directions(40, 2) + [200, -50, 0])),
    "small cloud": (make_cloud(SCAN[:300]), make_cloud(SCAN[:300], [[0, -40, 0]])),
    "stray triangle": (make_box(), merge_geometry(make_box(), make_floaters(1, 0.5, 100, 100))),
    "floaters": (BALL, merge_geometry(make_floaters(30, 0.05, 8, 80), BALL)),
    "spike": (BALL, make_spike()),
    "unused vertex": (BALL, (np.r_[BALL[0], [[900, 0, 0]]], BALL[1])),
}
REAL_MODELS = {
    "antenna": merge_geometry(BALL, make_box([0.01, 30, 0.01], [0, 16, 0])),
    "segmented cable": merge_geometry(make_sphere(128),
                                      *(make_box([0.01, 0.5, 0.01], [0, 1 + i / 2, 0]) for i in range(40))),
    "small second object": merge_geometry(BALL, make_box(0.2, [20, 0, 0])),
    "distant equal object": merge_geometry(BALL, (BALL[0] + [2000, 0, 0], BALL[1])),
    "large plain base": merge_geometry(BALL, make_box([200, 1, 200], [0, -1.5, 0])),
    "scanned cable": make_cloud(SCAN, np.linspace([0, 1, 0], [0, 8, 0], 100)),
    "scanned second object": make_cloud(SCAN, 0.2 * make_directions(100, 2) + [15, 0, 0]),
    "sparse points": make_cloud(np.random.default_rng(3).uniform(-1, 1, (40, 3))),
}


def get_warning_codes(statistics):
    return [warning["code"] for warning in statistics["warnings"]]


def assert_same_camera(statistics, expected):
    for key in ("position", "target"):
        assert statistics["camera"][key] == pytest.approx(expected["camera"][key], abs=0.02)


@pytest.mark.parametrize("name", NOISY_MODELS)
def test_outliers_do_not_move_the_camera_but_stay_in_the_bounds(server, name):
    clean, noisy = NOISY_MODELS[name]
    statistics = server.stats(write_model(noisy), width=64)
    assert_same_camera(statistics, server.stats(write_model(clean), width=64))
    assert get_warning_codes(statistics) == ([] if name == "unused vertex" else ["outliers-not-framed"])
    used_vertices = noisy[0][noisy[1].ravel()]
    bounds = statistics["bounds"]
    error = np.array([bounds["min"], bounds["max"]]) - [used_vertices.min(0), used_vertices.max(0)]
    assert (np.abs(error) <= 1e-6 * np.ptp(used_vertices, axis=0)).all()


@pytest.mark.parametrize("name", REAL_MODELS)
def test_thin_and_distant_parts_stay_in_frame(server, name):
    statistics = server.stats(write_model(REAL_MODELS[name]), width=64)
    assert not statistics["clipped"]
    assert "outliers-not-framed" not in get_warning_codes(statistics)


def test_a_separate_object_is_never_an_outlier(server):
    scene = {"objects": [{"mesh": make_inline_mesh(each)} for each in (BALL, make_floaters(1, 0.01, 300, 300))]}
    assert not server.stats(scene, width=64)["clipped"]


@pytest.mark.parametrize("options", [{}, {"camera.projection": "orthographic"}, {"up": "-x"}])
def test_a_turntable_has_the_ground_and_shadows_of_the_clean_model(server, options):
    def render_views(geometry):
        response = server.render(write_model(geometry), width=96, views=3, layout="zip", **options)
        archive = zipfile.ZipFile(io.BytesIO(response.ok().body))
        return np.array([np.asarray(Image.open(archive.open(name)), float)
                         for name in archive.namelist() if name.endswith(".png")])

    table = merge_geometry(BALL, make_box([3, 0.2, 3], [0, -1.1, 0]))
    difference = np.abs(render_views(merge_geometry(table, make_floaters(6, 0.01, 300, 500))) - render_views(table))
    assert (difference > 8).mean() < 0.002


@pytest.mark.parametrize("part, image, warning_codes", [
    ((FLOOR, TEXTURED, FLOOR_UVS), SHADOW, ["shadow-not-framed"]),
    ((FLOOR, make_material([0, 0, 0], alphaMode="BLEND"), {"COLOR_0": [[1, 1, 1, 0.5]] + [[1, 1, 1, 0]] * 3}), b"",
     ["shadow-not-framed"]),
    ((FLOOR, TEXTURED, FLOOR_UVS), png([[(255, 255, 255, 0)]]), []),
    ((make_box(30), make_material(RED, 0, alphaMode="BLEND")), b"", []),
    ((make_box(30), make_material(RED, 0.2, alphaMode="MASK")), b"", []),
], ids=["shadow texture", "shadow in vertex colours", "clear texture", "opacity 0", "below the cutoff"])
def test_baked_shadows_and_invisible_parts_do_not_move_the_camera(server, part, image, warning_codes):
    statistics = server.stats(write_gltf((BALL, PAINT), part, image=image), width=64)
    assert_same_camera(statistics, server.stats(write_model(BALL), width=64))
    assert get_warning_codes(statistics) == warning_codes
    assert statistics["bounds"]["max"][0] == part[0][0].max()


def test_an_invisible_object_does_not_lower_the_ground(server):
    ball, hidden = {"shape": "sphere"}, {"shape": "box", "position": [0, -5, 0], "material": {"opacity": 0}}
    image, expected = (pixels(server.render({"objects": objects}, width=64)) for objects in ([ball, hidden], [ball]))
    assert np.abs(image - expected).max() <= 2


@pytest.mark.parametrize("image", [
    make_disc_image((0, 0, 0), lambda radius: 255 * (radius < 1)),
    make_disc_image((90, 200, 255), lambda radius: 120),
], ids=["dark rug", "water"])
def test_a_blended_floor_that_is_no_shadow_stays_in_frame(server, image):
    statistics = server.stats(write_gltf((BALL, PAINT), (FLOOR, TEXTURED, FLOOR_UVS), image=image), width=64)
    assert not statistics["clipped"] and not statistics["warnings"]


def test_a_given_camera_shows_outliers_without_a_warning(server):
    model = write_model(merge_geometry(BALL, (TRIANGLE[0] + [1e5, 0, 0], TRIANGLE[1])))
    camera = {"position": [1e5, 0, 4], "target": [1e5, 0, 0], "fov": 40}
    statistics = server.stats({"objects": [{"model": data_uri(model)}], "camera": camera}, width=64)
    assert statistics["coverage"] > 0.02 and not statistics["warnings"]
