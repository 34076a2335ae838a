"""Surfaces in one plane: twin faces show the side that faces the camera, and a decal shows whole."""

import numpy as np
import pytest
from generated_geometry import (BLUE, RED, make_box, make_inline_mesh, make_material, make_rectangle, make_sphere,
                                merge_geometry, render_pass, write_gltf)
from scene_parts import data_uri, head_on, pixels, png, quad

UNLIT = {"extensions": {"KHR_materials_unlit": {}}, "doubleSided": True}
RENDER_OPTIONS = [{}, {"render.path": "forward"}, {"render.method": "ray-trace"}, {"camera.projection": "orthographic"}]
PANEL = make_box([1.6, 1, 0.1])


def create_scene(*parts, **more):
    model = {"model": data_uri(write_gltf(*parts)), "rotation": [11, 17, 5], **more}
    return {"objects": [model], "ground": False, "output": {"width": 160}}


def count_pixels(image, channel):
    return np.count_nonzero(image[..., channel] > 100)


def get_interior(mask):
    """Returns `mask` without its outline, where edges are rounded and the two sides of a solid meet."""
    return np.all([np.roll(mask, (dy, dx), (0, 1)) for dy in (-1, 0, 1) for dx in (-1, 0, 1)], 0)


def assert_no_blue_inside(image):
    assert count_pixels(image, 0) > 8000 and not image[get_interior(image[..., 3] == 255)][:, 2].any()


def create_twin_scene(segment_count, is_back_first, has_normals=False):
    vertices, triangles = make_sphere(segment_count)
    parts = [((vertices, triangles[:, corners]), make_material(color, **UNLIT),
              {"NORMAL": sign * vertices} if has_normals else {})
             for corners, color, sign in (([0, 1, 2], RED, 1), ([1, 0, 2], BLUE, -1))]
    return create_scene(*(parts[::-1] if is_back_first else parts))


@pytest.mark.parametrize("options", RENDER_OPTIONS)
@pytest.mark.parametrize("is_back_first", [False, True])
@pytest.mark.parametrize("segment_count, has_normals", [(6, False), (64, True)])
def test_twin_faces_show_the_side_that_faces_the_camera(server, segment_count, has_normals, is_back_first, options):
    scene = create_twin_scene(segment_count, is_back_first, has_normals)
    assert_no_blue_inside(pixels(server.render(scene, **options)))


@pytest.mark.parametrize("is_back_first", [False, True])
def test_passes_picks_and_rays_meet_the_front_twin(server, is_back_first):
    scene = create_twin_scene(12, is_back_first)
    front_part = 2 if is_back_first else 1
    parts = render_pass(server, scene, "part")
    assert set(parts[get_interior(parts > 0)]) == {front_part}
    queries = [{"type": "pick", "pixel": [50 + 2 * i, 60 + i]} for i in range(30)]
    queries += [{"type": "ray", "origin": [i / 50, 0.1, 7], "direction": [0, 0.01, -1]} for i in range(30)]
    results = server.post("/v1/query", {"scene": scene, "queries": queries}).ok().json()["results"]
    assert {(result["part"], result["back_face"]) for result in results} == {(front_part, False)}


@pytest.mark.parametrize("is_back_first", [False, True])
def test_obj_twins_that_share_their_normals_each_show_on_their_side(server, is_back_first):
    vertices = "".join(f"v {x} {y} 0 {color}\n" for color in ("1 0 0", "0 0 1") for x, y in ((0, 0), (1, 0), (0, 1)))
    faces = ["f 1//1 2//1 3//1\n", "f 6//1 5//1 4//1\n"]
    model = (vertices + "vn 0 0 1\n" + "".join(faces[::-1] if is_back_first else faces)).encode()
    for view, color, normal in (("front", RED, [0, 0, 1]), ("back", BLUE, [0, 0, -1])):
        for name, expected in (("albedo", color), ("normal", normal)):
            values = render_pass(server, model, name, width=32, view=view)
            assert np.unique(values[values.any(-1)].round(3), axis=0).tolist() == [expected]


def test_a_mirrored_twin_shows_its_front(server):
    scene = create_twin_scene(12, False)
    scene["objects"][0]["scale"] = [-1, 1, 1]
    assert_no_blue_inside(pixels(server.render(scene)))


def create_decal_scene(gap, division_count=1, is_decal_first=False, **material):
    decal = make_rectangle(1.3, 0.7, 0.05 + gap, division_count), make_material(RED, **UNLIT, **material)
    panel = PANEL, make_material(BLUE, **UNLIT)
    return create_scene(*([decal, panel] if is_decal_first else [panel, decal]))


def assert_decal_is_whole(server, scene, reference_scene, **options):
    image, expected = (pixels(server.render(each, **options)) for each in (scene, reference_scene))
    decal = get_interior(expected[..., 0] > 100)
    assert np.count_nonzero(decal) > 300
    assert np.abs(image - expected)[decal].max() <= 2


@pytest.mark.parametrize("options", RENDER_OPTIONS)
@pytest.mark.parametrize("azimuth", [17, 60, 97])
@pytest.mark.parametrize("division_count", [1, 23])
def test_a_decal_shows_whole(server, division_count, azimuth, options):
    assert_decal_is_whole(server, create_decal_scene(0, division_count), create_decal_scene(1e-4, division_count),
                          azimuth=azimuth, elevation=0, **options)


@pytest.mark.parametrize("transparency", ["exact", "depth-peeling", "sorted", "weighted-blended", "painter"])
def test_a_blended_decal_shows_whole(server, transparency):
    scenes = (create_decal_scene(gap, alpha=0.9, alphaMode="BLEND") for gap in (0, 1e-4))
    assert_decal_is_whole(server, *scenes, **{"render.transparency": transparency})


@pytest.mark.parametrize("options", RENDER_OPTIONS)
def test_a_decal_before_its_surface_in_the_file_shows_whole(server, options):
    assert_decal_is_whole(server, create_decal_scene(0, is_decal_first=True), create_decal_scene(1e-4), **options)


@pytest.mark.parametrize("options", [{}, {"render.transparency": "depth-peeling"}, {"render.method": "ray-trace"}])
def test_an_opaque_decal_on_a_blended_pane_shows_whole(server, options):
    pane = make_rectangle(1.6, 1), make_material(BLUE, 0.9, alphaMode="BLEND", **UNLIT)
    scenes = (create_scene(pane, (make_rectangle(1.3, 0.7, gap), make_material(RED, **UNLIT))) for gap in (0, 1e-4))
    assert_decal_is_whole(server, *scenes, **options)


def test_a_decal_in_the_same_mesh_shows_whole(server):
    def create_merged_scene(gap):
        colors = {"COLOR_0": [BLUE] * 8 + [RED] * 4}
        geometry = merge_geometry(PANEL, make_rectangle(1.3, 0.7, 0.05 + gap))
        return create_scene((geometry, make_material([1, 1, 1], **UNLIT), colors))

    assert_decal_is_whole(server, create_merged_scene(0), create_merged_scene(1e-4))


@pytest.mark.parametrize("options", RENDER_OPTIONS)
@pytest.mark.parametrize("is_decal_first", [False, True])
def test_close_surfaces_keep_their_order(server, is_decal_first, options):
    assert_decal_is_whole(server, create_decal_scene(1e-5, 1, is_decal_first), create_decal_scene(1e-4), **options)
    assert count_pixels(pixels(server.render(create_decal_scene(-1e-5, 1, is_decal_first), **options)), 0) == 0


def test_a_mirror_shows_a_decal_whole(server):
    def create_mirror_scene(gap):
        scene = create_decal_scene(gap)
        mirror = {"mesh": make_inline_mesh(make_rectangle(9, 9)), "position": [0, 0, 3], "rotation": [0, 180, 0],
                  "material": {"metallic": 1, "roughness": 0}}
        return {**scene, "objects": [*scene["objects"], mirror], "lights": [], "render": {"method": "ray-trace"},
                "camera": {"position": [0, 0, 1], "target": [0, 0, 3], "fov": 25}}

    assert_decal_is_whole(server, create_mirror_scene(0), create_mirror_scene(1e-4))


def test_texels_of_alpha_0_are_in_no_data_pass_pick_or_statistic(server):
    texture = {"source": data_uri(png([[(255, 0, 0, 0), (255, 0, 0, 3)]])), "filter": "nearest"}
    scene = head_on(quad(), quad(color_texture=texture))
    assert (render_pass(server, scene, "id") == [1] * 8 + [2] * 8).all()
    assert [each["pixels"] for each in server.stats(scene)["objects"]] == [128, 128]
    picks = [{"type": "pick", "pixel": [column, 5]} for column in (3, 12)]
    results = server.post("/v1/query", {"scene": scene, "queries": picks}).ok().json()["results"]
    assert [result["object"] for result in results] == [1, 2]
    leaf = head_on(quad(color_texture=texture))
    assert ((render_pass(server, leaf, "depth") > 0) == [False] * 8 + [True] * 8).all()
    assert server.stats(leaf)["coverage"] == 0.5
