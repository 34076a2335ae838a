"""What a section leaves, against the same body built without one."""

import numpy as np
import pytest
from generated_geometry import make_sphere
from scene_parts import data_uri, head_on, pixels, png

UNLIT = {"shading": "unlit"}
CORNERS = [[x, y, z] for x in (-0.5, 0.5) for y in (-0.5, 0.5) for z in (-0.5, 0.5)]
FACES = [[0, 1, 3, 2], [4, 6, 7, 5], [0, 4, 5, 1], [2, 3, 7, 6], [0, 2, 6, 4], [1, 5, 7, 3]]
FRONT_HALF = [{"normal": [0, 0, 1], "position": [0, 0, 0]}]


def colors(server, scene):
    return pixels(server.render(scene))[..., :3]


@pytest.mark.parametrize("projection", ["perspective", "orthographic"])
@pytest.mark.parametrize("position", [[2, 1.5, 3], [-3, 1, -1], [0, 0, 3]])
@pytest.mark.parametrize("normals, scale", [([[0, 0, 1]], [1, 1, 0.5]), ([[0, 0, 1], [1, 0, 0]], [0.5, 1, 0.5])])
def test_a_cut_box_is_outlined_as_a_smaller_box_is(server, projection, position, normals, scale):
    lens = {"fov": 30} if projection == "perspective" else {"height": 2}
    drawing = {"output": {"width": 96}, "background": "white", "lights": [], "outline": {"width": 3},
               "camera": {"projection": projection, "position": position, "target": [0, 0, 0], **lens}}
    box = {"shape": "box", "material": UNLIT}
    cut = colors(server, {**drawing, "objects": [box], "sections": [{"normal": each} for each in normals]})
    built = colors(server, {**drawing, "objects": [{**box, "scale": scale, "position": [(s - 1) / 2 for s in scale]}]})
    assert np.count_nonzero(np.abs(cut - built) > 150) < 0.05 * np.count_nonzero(built < 100)


@pytest.mark.parametrize("parts, capped", [([FACES[:1], FACES[1:4], FACES[4:]], True), ([FACES[:2], FACES[2:5]], False),
                                           ([[[0, 1, 3]], FACES[:3], FACES[3:]], True)])
def test_parts_that_close_each_other_get_a_cap(server, parts, capped):
    walls = [{"mesh": {"positions": CORNERS, "polygons": faces}, "material": {**UNLIT, "color": "lime"}}
             for faces in parts]
    picture = colors(server, head_on({"children": walls}, sections=[{"normal": [0, 0, 1], "color": "red"}]))
    assert (picture[4:12, 4:12] == ([255, 0, 0] if capped else [0, 255, 0])).all()
    assert picture.sum() == 64 * 255


def test_a_closed_part_between_open_ones_keeps_both_caps(server):
    walls = [{"mesh": {"positions": CORNERS, "polygons": faces}, "material": {**UNLIT, "color": "lime"}}
             for faces in (FACES[:3], FACES[3:])]
    core = {"mesh": {"positions": (np.array(CORNERS) / 2).tolist(), "polygons": FACES},
            "material": {**UNLIT, "color": "blue"}}
    interleaved, consecutive = (colors(server, head_on({"children": children}, sections=[{"normal": [0, 0, 1]}]))
                                for children in ([walls[0], core, walls[1]], [*walls, core]))
    assert (interleaved == consecutive).all() and (interleaved[6:10, 6:10] == [0, 0, 255]).all()
    capped = colors(server, head_on({"children": [walls[0], core, walls[1]]},
                                    sections=[{"normal": [0, 0, 1], "color": "red"}]))
    assert (capped[4:12, 4:12] == [255, 0, 0]).all()


def test_a_surface_with_a_group_for_each_face_gets_a_cap(server):
    vertices, triangles = make_sphere(80)
    assert len(triangles) > 4096
    lines = ["v %.5f %.5f %.5f" % tuple(vertex) for vertex in vertices.round(5) + 0.0]
    lines += [f"g face{index}\nf {a} {b} {c}" for index, (a, b, c) in enumerate(triangles + 1)]
    sphere = {"model": data_uri("\n".join(lines).encode()), "material": {**UNLIT, "color": "lime"}}
    picture = colors(server, head_on(sphere, sections=[{"normal": [0, 0, 1], "color": "red"}]))
    assert (picture[4:12, 4:12] == [255, 0, 0]).all()


def test_a_cap_has_the_mean_colour_of_a_texture(server):
    checks = data_uri(png([[(255, 0, 0), (255, 0, 255)]]))
    box = {"shape": "box", "material": {**UNLIT, "color_texture": checks}}
    assert colors(server, head_on(box, sections=FRONT_HALF))[8, 8] == pytest.approx([255, 0, 188], abs=1)


def test_a_translucent_body_that_is_cut_shows_its_inside(server):
    ball = {"shape": "sphere", "material": {**UNLIT, "opacity": 0.5}}
    assert colors(server, head_on(ball, sections=FRONT_HALF))[8, 8] == pytest.approx([188] * 3, abs=1)


def test_light_that_enters_an_open_cut_does_not_leave_through_the_wall(server):
    wall = {"shape": "box", "position": [0, 0, -2], "scale": [4, 4, 0.1], "material": {"shading": "lambert"}}
    scene = head_on(wall, {"shape": "box", "position": [2, 0, 0]}, sections=[{**FRONT_HALF[0], "cap": False}],
                    lights=[{"type": "directional", "direction": [-1, 0, -1]}])
    picture = colors(server, scene)
    assert picture[8, 1, 0] > 200 and picture[8, 8, 0] == 0


@pytest.mark.parametrize("method", ["raster", "ray-trace"])
def test_the_cap_of_clear_glass_is_clear(server, method):
    glass = {"shape": "box", "material": {"transmission": 1, "roughness": 0, "ior": 1}}
    wall = {"shape": "box", "position": [0, 0, -2], "scale": 2, "material": {**UNLIT, "color": "red"}}
    scene = head_on(glass, wall, sections=FRONT_HALF, render={"method": method, "tone_mapping": "none"})
    assert colors(server, scene)[8, 8] == pytest.approx([255, 0, 0], abs=6)


@pytest.mark.parametrize("projection", ["perspective", "orthographic"])
def test_a_face_in_the_plane_gives_way_to_the_cap(server, projection):
    scene = {"objects": [{"shape": "box", "material": {**UNLIT, "color": "lime"}}], "output": {"width": 96},
             "camera": {"projection": projection}, "render": {"antialias": "none"}, "ground": False}
    cut = colors(server, {**scene, "sections": [{"normal": [0, 1, 0], "position": [0, 0.5, 0], "color": "red"}]})
    top = colors(server, {**scene, "output": {"width": 96, "pass": "normal"}})[..., 1] == 255
    assert top.sum() > 500 and np.count_nonzero(top != (cut[..., 0] == 255)) <= 3


@pytest.mark.parametrize("inner, middle", [(FACES, [255, 0, 0]), ([face[::-1] for face in FACES], [0, 255, 0])])
@pytest.mark.parametrize("scale", [1, [-1, 1, 1]])
def test_a_shell_inside_another_is_solid_unless_it_faces_inwards(server, inner, middle, scale):
    mesh = {"positions": CORNERS + [[x / 2 for x in corner] for corner in CORNERS],
            "polygons": FACES + [[8 + i for i in face] for face in inner]}
    scene = head_on({"mesh": mesh, "scale": scale, "material": {**UNLIT, "color": "lime"}},
                    sections=[{"normal": [0, 0, 1], "color": "red"}])
    picture = colors(server, scene)
    assert (picture[4, 4:12] == [255, 0, 0]).all() and (picture[6:10, 6:10] == middle).all()


def test_a_plane_with_no_position_halves_the_scene(server):
    box = {"shape": "box", "position": [0.5, 0, -7], "material": UNLIT}
    picture = colors(server, head_on(box, sections=[{"normal": [1, 0, 0]}]))
    assert picture[8, :, 0].tolist() == [0] * 8 + [255] * 4 + [0] * 4
