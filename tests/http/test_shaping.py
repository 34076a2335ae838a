"""The fields that make and reshape geometry, by counts and sizes worked out by hand."""

import io
import math
import time

import numpy as np
import pytest
from scene_parts import QUAD, data_uri, gltf_quad, head_on, png
from spec import conforms

BOX = {"shape": "box"}
SPHERE = {"shape": "sphere"}
WHITE = data_uri(png([[(255, 255, 255)]]))
PYRAMID = {"positions": [[-1, 0, -1], [1, 0, -1], [1, 0, 1], [-1, 0, 1], [0, 1, 0]],
           "polygons": [[0, 1, 2, 3], [1, 0, 4], [2, 1, 4], [3, 2, 4], [0, 3, 4]]}
ARCH = [[0, 0, 0], [0, 1, 0], [1, 1, 0], [1, 0, 0]]
SADDLE = [[0, 0, 0], [1, 0, 1], [0, 1, 1], [1, 1, 0]]


def stats(server, *objects, **more):
    return server.stats(conforms(head_on(*objects, **more), "Scene"))


def triangles(server, *objects, **more):
    return stats(server, *objects, **more)["triangles"]["total"]


def test_curves_and_patches_reach_where_their_formulas_say(server):
    assert stats(server, {"curve": {"points": ARCH}})["bounds"]["max"] == pytest.approx([1, 0.75, 0], abs=1e-3)
    assert stats(server, {"curve": {"points": ARCH, "degree": 1}})["bounds"]["max"] == [1, 1, 0]
    tube = stats(server, {"curve": {"points": ARCH, "radius": 0.1}})
    assert tube["bounds"]["max"] == pytest.approx([1.1, 0.85, 0.1], abs=1e-3)
    turned = {"points": SADDLE + [[9, 9, 9]], "indices": [[1, 0, 3, 2]], "degree": 1}
    for patches in ({"points": SADDLE, "degree": [1, 1]}, turned):
        found = stats(server, {"patches": patches})
        assert (found["bounds"]["max"], found["coverage"]) == ([1, 1, 1], 0.25)


def test_inline_polygons_reach_catmull_clark_whole(server):
    assert triangles(server, {"mesh": PYRAMID}) == 6
    assert triangles(server, {"mesh": PYRAMID, "subdivide": {"levels": 2}}) == (4 + 4 * 3) * 4 * 2
    assert triangles(server, {"mesh": PYRAMID, "subdivide": "loop"}) == 6 * 4**3


def test_a_height_is_in_the_units_of_the_object_and_not_of_a_node(server):
    model = data_uri(gltf_quad(nodes=[{"mesh": 0, "scale": [4, 4, 4]}]))
    found = stats(server, {"model": model, "displacement": {"source": WHITE, "height": 0.5}, "scale": 3})
    assert found["bounds"]["max"] == pytest.approx([12, 12, 1.5])


def test_steps_follow_each_other_and_are_cached_by_their_inputs(server):
    shaped = {"mesh": QUAD, "subdivide": {"scheme": "loop", "levels": 4}, "simplify": {"ratio": 0.25},
              "displacement": {"source": WHITE, "height": 0.25}}
    found = stats(server, shaped)
    assert 100 < found["triangles"]["total"] <= 128 and found["bounds"]["min"][2] == pytest.approx(0.25)
    misses = server.metric("cache_misses_total")
    stats(server, shaped, {**shaped, "position": [1, 0, 0], "material": {"color": "red"}})
    assert server.metric("cache_misses_total") == misses
    assert 50 < triangles(server, {**shaped, "simplify": {"ratio": 0.125}}) <= 64
    assert server.metric("cache_misses_total") == misses + 1
    moved = {**QUAD, "positions": [[x, y, 1] for x, y, _ in QUAD["positions"]]}
    assert stats(server, {**shaped, "mesh": moved})["bounds"]["min"][2] == pytest.approx(1.25)


def test_automatic_levels_are_off_unless_asked_for_and_follow_the_error(server):
    ball = {**BOX, "subdivide": {"levels": 4}}
    counts = [triangles(server, {**ball, **lod}, output={"width": 128})
              for lod in ({}, {"lod": False}, {"lod": {"error": 0.5}}, {"lod": {"error": 4}})]
    assert 12 * 4**4 == counts[0] == counts[1] > counts[2] > counts[3] > 0


def test_a_stand_in_takes_over_below_its_size_and_inherits_the_material(server):
    levels = [{"below": 20, "object": BOX}, {"below": 10, "object": {"children": [{"mesh": QUAD}]}}]
    ball = {**SPHERE, "lod": {"levels": levels}, "material": {"shading": "unlit", "color": "red"}}
    scales = [pixels / 8 / math.sqrt(3) for pixels in (20.5, 19.5, 10.5, 9.5)]
    counts = [triangles(server, {**ball, "scale": scale}) for scale in scales]
    assert counts[0] > 12 and counts[1:] == [12, 12, 2]
    assert server.render(head_on({**ball, "scale": scales[3]})).image().getpixel((8, 8)) == (255, 0, 0)


def test_limits_count_what_is_drawn_and_refuse_before_the_work(server, start_server):
    started = time.monotonic()
    problem = server.render(head_on({**SPHERE, "subdivide": {"levels": 12}})).problem(422)
    assert problem["pointer"] == "/objects/0/subdivide" and "--max-triangles" in problem["detail"]
    assert time.monotonic() - started < 2
    small = start_server("--max-triangles", 1000)
    assert triangles(small, *[{**SPHERE, "scale": 0.05}] * 100) == 800
    bumps = data_uri(png([[((x * y * 37) % 256,) * 3 for x in range(64)] for y in range(64)]))
    for too_much in ({**SPHERE, "scale": 100}, {**BOX, "displacement": bumps},
                     {"curve": {"points": ARCH, "radius": 0.2}}):
        assert "--max-triangles" in small.render(head_on(too_much)).problem(422)["detail"]


@pytest.mark.parametrize("given, pointer, words", [
    ({"curve": {"points": [[0, 0, 0]]}}, "/curve/points", "at least 2"),
    ({"curve": {"points": ARCH, "degree": 2}}, "/curve/points", "2 for each span"),
    ({"patches": {"points": SADDLE}}, "/patches/points", "16 for each patch"),
    ({"patches": {"points": SADDLE, "degree": 1.5}}, "/patches/degree", "whole"),
    ({"patches": {"points": SADDLE, "degree": 1, "indices": [0, 1, 2, 4]}}, "/patches/indices/3", "below the 4"),
    ({"mesh": {**PYRAMID, "polygons": [[0, 1]]}}, "/mesh/polygons/0", "3 or more"),
    ({"mesh": {**PYRAMID, "polygons": [[0, 1, 2, 5]]}}, "/mesh/polygons/0/3", "below the 5"),
    ({"mesh": PYRAMID, "displacement": WHITE}, "/displacement", "texture coordinates"),
    ({**BOX, "displacement": "bumps.png"}, "/displacement/source", "not an asset id"),
    ({"curve": {"points": ARCH}, "subdivide": "loop"}, "/subdivide", "needs triangles"),
    ({**BOX, "simplify": {}}, "/simplify", '"ratio" or "error"'),
    ({**BOX, "lod": {"levels": [{"below": 5, "object": BOX}] * 2}}, "/lod/levels/1/below", "less than the 5"),
])
def test_a_fault_is_named(server, given, pointer, words):
    problem = server.render(head_on(given)).problem(422)
    assert problem["pointer"] == "/objects/0" + pointer and words in problem["detail"]


@pytest.mark.parametrize("scheme", ["catmull-clark", "loop"])
def test_a_subdivided_cylinder_is_still_a_surface_of_revolution(server, scheme):
    scene = {"objects": [{"shape": "cylinder", "subdivide": scheme}], "output": {"width": 64, "format": "npy"}}
    position, normal = (np.load(io.BytesIO(server.render(scene, **{"pass": name}).ok().body))
                        for name in ("position", "normal"))
    radius = np.hypot(position[..., 0], position[..., 2])
    sideways = (position[..., 0] * normal[..., 2] - position[..., 2] * normal[..., 0])[radius > 0] / radius[radius > 0]
    assert sideways.size > 1000 and np.abs(sideways).max() < 0.02
    assert (radius.max(), position[..., 1].max()) == pytest.approx((0.5, 0.5), abs=0.002)


def test_many_distinct_curves_are_refused_before_they_are_tessellated(server):
    """Tessellating them would take far more memory than the server has, which is another error."""
    curves = [{"curve": {"points": [[0, 0, 0], [0, 1, i * 1e-5], [1, 1, 0], [1, 0, 0]], "radius": 0.2}}
              for i in range(10000)]
    problem = server.render({"objects": [{"children": curves}]}).problem(422)
    assert "from curves and patches" in problem["detail"] and "--max-triangles" in problem["detail"]
