"""Passes, views, layouts and formats, against values worked out by hand and read by NumPy, Pillow and zipfile."""

import io
import json
import math
import os
import pty
import subprocess
import zipfile

import numpy as np
import pytest
from harness import BINARY, environment
from PIL import Image, ImageSequence
from scene_parts import QUAD, data_uri, gltf_quad, head_on, quad
from workloads import ENDLESS

SUN = {"type": "directional", "direction": [-1, -2, -3]}
TOY = {"output": {"width": 40, "height": 30}, "lights": [SUN], "objects": [
    {"shape": "box", "material": {"color": "tomato"}}, {"shape": "cone", "position": [1, 0.5, 0.3]}]}
CHROME_IMG = "image/avif,image/webp,image/apng,image/svg+xml,image/*,*/*;q=0.8"
# The quad goes from x = 0 to x = 4 in 2 seconds.
MOVE = [{"samplers": [{"input": 3, "output": 4}],
         "channels": [{"sampler": 0, "target": {"node": 0, "path": "translation"}}]}]


def array(server, scene, name, **options):
    return np.load(io.BytesIO(server.render(scene, format="npy", **{"pass": name}, **options).ok().body))


def unzip(response):
    assert response.ok().headers["Content-Type"] == "application/zip"
    with zipfile.ZipFile(io.BytesIO(response.body)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def arrays(files, name):
    return [np.load(io.BytesIO(files[each])) for each in sorted(files) if each.endswith(f"-{name}.npy")]


def pixels(file):
    return np.asarray(Image.open(io.BytesIO(file)))


def project(camera, points):
    """OpenCV's formula."""
    matrix, lens = np.array(camera["world_to_camera"]), camera["intrinsics"]
    x, y, z = (points @ matrix[:3, :3].T + matrix[:3, 3]).T
    w = 1 if camera.get("projection") == "orthographic" else z
    return np.stack([lens["fx"] * x / w + lens["cx"], lens["fy"] * y / w + lens["cy"]], -1), z


def pose(seed):
    """A camera 4 from the origin that looks near it, from anywhere."""
    rotation = np.linalg.qr(np.random.default_rng(seed).normal(size=(3, 3)))[0]
    matrix = np.eye(4)
    matrix[:3] = np.c_[rotation * np.sign(np.linalg.det(rotation)), [0.1, -0.2, 4]]
    return matrix


@pytest.mark.parametrize("lens", [{"fov": 70}, {"projection": "orthographic", "height": 3}])
@pytest.mark.parametrize("seed, size", [(None, 10), (None, 1e4), (1, 10)])
def test_the_depth_of_a_plane_is_its_distance(server, lens, seed, size):
    to_camera = pose(seed) if seed else np.diag([1.0, -1, -1, 1])
    in_camera = np.array([[size, 0, 0, 0], [0, -size, 0, 0], [0, 0, -1, 3.5], [0, 0, 0, 1]])
    scene = {"camera": {"world_to_camera": to_camera.tolist(), "near": 0.01, "far": 1e5, **lens},
             "objects": [{"mesh": QUAD, "matrix": (np.linalg.inv(to_camera) @ in_camera).tolist()}]}
    depth = array(server, scene, "depth", width=97, height=70)
    assert depth.shape == (70, 97) and depth.dtype == np.float32
    assert np.abs(depth / 3.5 - 1).max() < 1e-5


def test_ids_are_never_blended(server):
    """Only odd ids are in view, so the mean of two neighbours would be one that is not."""
    columns, rows = 250, 140
    objects = [each for i in range(columns * rows) for each in (
        {"shape": "plane", "position": [i % columns, 0, i // columns]}, {"children": []})]
    scene = {"objects": objects, "render": {"antialias": "msaa4"}, "camera": {
        "view": "top", "projection": "orthographic", "height": rows, "target": [124.5, 0, 69.5]}}
    files = unzip(server.render(scene, width=375 * 2, height=210 * 2, **{"pass": "id,part"}))
    found = pixels(files["0000-id.png"]).astype(np.uint32) @ np.array([65536, 256, 1])
    expected = 2 * np.arange(columns * rows).reshape(rows, columns) + 1
    assert len(objects) == 70000 and (found == expected.repeat(3, 0).repeat(3, 1)).all()


@pytest.mark.parametrize("camera", [
    {"intrinsics": {"fx": 210, "fy": 170, "cx": 30.25, "cy": 41.5}, "world_to_camera": pose(2).tolist()},
    {"intrinsics": {"fx": 50, "fy": 40, "cx": 35, "cy": 20}, "world_to_camera": pose(3)[:3].tolist(),
     "projection": "orthographic"},
    {"azimuth": 20}, {"view": "bottom", "projection": "orthographic"}, {"intrinsics": {"fx": 90, "cx": 20}},
])
def test_each_pixel_shows_the_point_that_opencv_projects_onto_it(server, camera):
    scene = {**TOY, "camera": camera}
    files = unzip(server.render(scene, width=80, height=64, format="npy", **{"pass": "position,depth"}))
    (position,), (depth,) = arrays(files, "position"), arrays(files, "depth")
    (told,) = json.loads(files["cameras.json"])
    rows, columns = np.nonzero(depth)
    on_box = position[depth > 0][np.abs(position[depth > 0]).max(-1) < 0.501]
    assert len(on_box) > 100 and np.median(np.abs(np.abs(on_box).max(-1) - 0.5)) < 1e-6
    for each in [told, camera] if "world_to_camera" in camera else [told]:
        places, distances = project(each, position[rows, columns].astype(float))
        assert np.abs(places - np.c_[columns, rows]).max() < 0.01
        assert np.allclose(distances, depth[rows, columns], rtol=1e-5)
    stats = server.stats(scene, width=80, height=64)
    assert stats["opencv_camera"] == told and ("world_to_camera" in camera or not stats["clipped"])
    assert json.loads(server.render(scene, width=80, height=64).ok().headers["Rasterd-Camera"]) == told
    for sent_back in told, stats["camera"]:
        assert np.allclose(array(server, {**TOY, "camera": sent_back}, "depth", width=80, height=64), depth, rtol=1e-5)


def test_colour_has_its_edges_where_the_intrinsics_put_them(server):
    camera = {"intrinsics": {"fx": 8, "fy": 12, "cx": 5.5, "cy": 8.5}, "position": [0, 0, 4], "target": [0, 0, 0]}
    expected = np.zeros((16, 16))
    expected[6:12, 4:8] = 255
    picture = server.render(head_on(quad(shading="unlit"), camera=camera)).image()
    assert (np.asarray(picture)[..., 0] == expected).all()


def test_data_passes_take_the_nearest_surface_and_are_0_elsewhere(server):
    glass = {"mesh": QUAD, "scale": 0.5, "position": [0, 0, 1], "material": {"color": "#4080c0", "opacity": 0.2}}
    scene = head_on({"children": []}, {"children": [glass]}, ground=True)
    names = "color,depth,normal,id,part,albedo,position,uv"
    files = unzip(server.render(scene, format="npy", **{"pass": names}))
    images = unzip(server.render(scene, **{"pass": names}))
    inside = np.zeros((16, 16), bool)
    inside[4:12, 4:12] = True
    y, x = np.mgrid[0.5:8, 0.5:8].reshape(2, -1) / 8
    for name, kind, value in [
            ("depth", "f4", 4), ("normal", "f4", [0, 0, 1]), ("id", "u4", 2), ("part", "u4", 1),
            ("albedo", "f4", [0.05127, 0.21586, 0.52712]), ("position", "f4", np.c_[x - 0.5, 0.5 - y, 1 + 0 * x]),
            ("uv", "f4", np.c_[x, y])]:
        (plane,) = arrays(files, name)
        assert plane.dtype == kind and np.allclose(plane[inside], value, atol=1e-5) and not plane[~inside].any()
    assert (arrays(files, "color")[0] == pixels(images["0000-color.png"])).all()
    assert (pixels(images["0000-albedo.png"]) == np.where(inside[..., None], [0x40, 0x80, 0xC0], 0)).all()
    assert np.abs(pixels(images["0000-normal.png"]) - np.where(inside[..., None], [127.5, 127.5, 255], 0)).max() < 1
    # Pillow keeps only the high byte of 16-bit colour.
    scale = json.loads(images["scales.json"])["0000-position.png"]
    decoded = scale["offset"] + scale["scale"] * (pixels(images["0000-position.png"]) * 256.0 + 128)
    assert np.abs(decoded - arrays(files, "position")[0]).max() <= 129 * scale["scale"]


def test_the_camera_counts_pixels_from_the_pictures_corner_whatever_the_viewport(server):
    scene = {**TOY, "render": {"viewport": {"x": 15, "y": 5, "width": 20, "height": 24}}}
    response = server.render(scene, format="npy", **{"pass": "position"}).ok()
    position, camera = np.load(io.BytesIO(response.body)), json.loads(response.headers["Rasterd-Camera"])
    rows, columns = np.nonzero(position.any(-1))
    assert np.abs(project(camera, position[rows, columns])[0] - np.c_[columns, rows]).max() < 0.01
    assert np.allclose(array(server, {**scene, "camera": camera}, "position"), position, atol=1e-5)


def test_normals_are_in_world_space(server):
    scene = {"objects": [{"shape": "sphere", "rotation": [10, 20, 30], "scale": 2}], "camera": {"view": "iso"}}
    files = unzip(server.render(scene, width=32, format="npy", **{"pass": "normal,position"}))
    assert np.abs(arrays(files, "normal")[0] - arrays(files, "position")[0]).max() < 0.03  # a third of a pixel


def test_a_depth_png_has_16_bits_and_tells_its_scale(server):
    response = server.render(TOY, **{"pass": "depth"})
    scale, samples = json.loads(response.headers["Rasterd-Scale"]), np.asarray(response.image())
    assert json.loads(response.image().text["Rasterd-Scale"]) == scale and samples.max() > 65000
    assert np.abs(samples * scale["scale"] - array(server, TOY, "depth")).max() <= 0.51 * scale["scale"]


def test_parts_are_children_and_nodes_and_are_named_in_the_statistics(server):
    primitives = [{"attributes": {"POSITION": 0}, "indices": 2}] * 2
    model = data_uri(gltf_quad(meshes=[{"primitives": primitives}], nodes=[
        {"mesh": 0, "name": "lid", "translation": [-3, 0, 0]}, {"mesh": 0, "name": "pot"}]))
    scene = head_on({"model": model}, {"children": [{"mesh": QUAD, "name": "spoon", "position": [3, 0, 0]}]})
    parts = {part["id"]: (part["name"], part["object"]) for part in server.stats(scene)["parts"]}
    found = array(server, scene, "part", width=36, height=8)[4]
    assert len(parts) == 3 and [parts[found[x]] for x in (6, 18, 30)] == [("lid", 1), ("pot", 1), ("spoon", 2)]


@pytest.mark.parametrize("camera, views", [
    ({}, 12), ({"azimuth": 90, "margin": 0.02}, 100), ({"projection": "orthographic", "azimuth": 90}, 12),
    ({"position": [26, 3, 0]}, 12)])
def test_a_turntable_of_a_long_thin_model_has_one_scale_and_clips_nothing(server, camera, views):
    scene = {"objects": [{"shape": "box", "scale": [10, 0.4, 0.4], "position": [5, 1, 0]}], "camera": camera}
    files = unzip(server.render(scene, views=views, width=48, format="npy", **{"pass": "id"}))
    cameras = json.loads(files["cameras.json"])
    corners = np.array([[x, y, z] for x in (0, 10) for y in (0.8, 1.2) for z in (-0.2, 0.2)])
    places = np.array([project(each, corners)[0] for each in cameras])
    assert len(cameras) == views and -0.5 < places.min() and places.max() < 47.5 and np.ptp(places) > 36
    assert all(each["intrinsics"] == cameras[0]["intrinsics"] for each in cameras)
    assert np.ptp([project(each, np.array([[5, 1, 0]]))[1] for each in cameras]) < 1e-9
    assert all(each.any() for each in arrays(files, "id"))
    forward = np.array([each["world_to_camera"][2][:3] for each in cameras])
    azimuths = np.unwrap(np.arctan2(-forward[:, 0], -forward[:, 2]))
    assert np.allclose(azimuths, math.radians(90 if camera else 35) + np.arange(views) * math.tau / views)


def test_listed_views_are_the_single_pictures_and_share_the_scenes_camera(server):
    views = ["top", {"position": [3, 1, 2]}, {"elevation": 5, "fov": 50}, {"projection": "orthographic"}]
    alone = [{"view": "top", "fov": 20}, {"position": [3, 1, 2], "fov": 20}, {"azimuth": 70, **views[2]},
             {"azimuth": 70, **views[3]}]
    scene = {"objects": TOY["objects"], "camera": {"azimuth": 70, "fov": 20}, "output": {"width": 24, "views": views}}
    files = unzip(server.render(scene))
    assert list(files) == sorted(files) and len(files) == 5
    for i, camera in enumerate(alone):
        assert files[f"{i:04}-color.png"] == server.render({**scene, "camera": camera, "output": {"width": 24}}).body


@pytest.mark.parametrize("light", [SUN, {"type": "point", "position": [1, 3, 1], "intensity": 9, "shadow": True},
                                   {"type": "spot", "position": [1, 3, 1], "direction": [-1, -3, -1], "intensity": 9,
                                    "shadow": True}])
def test_views_that_share_a_shadow_map_look_like_single_pictures(server, light):
    objects = [{"shape": "plane", "scale": 4}, {"shape": "box", "position": [0, 1, 0]},
               {"shape": "box", "position": [1.2, 0.3, 0], "scale": 0.3, "material": {"opacity": 0.5}}]
    scene = {"lights": [light], "objects": objects, "background": "black", "camera": {"elevation": 50}}
    files = unzip(server.render(scene, views=3, width=48))
    for i, camera in enumerate(json.loads(files["cameras.json"])):
        alone, shadowless = (
            np.asarray(server.render({**scene, "camera": camera, "lights": [each]}, width=48).image()).astype(int)
            for each in (light, {**light, "shadow": False}))
        assert np.abs(pixels(files[f"{i:04}-color.png"]) - alone).sum() < 0.05 * np.abs(shadowless - alone).sum()


def test_named_views_look_along_the_axes(server):
    files = unzip(server.render(TOY, views="front,back,left,right,top,bottom,iso", width=4))
    forward = [each["world_to_camera"][2][:3] for each in json.loads(files["cameras.json"])]
    assert np.allclose(forward, [[0, 0, -1], [0, 0, 1], [1, 0, 0], [-1, 0, 0], [0, -1, 0], [0, 1, 0], [-3 ** -0.5] * 3])


def test_frames_follow_the_animation_before_a_camera_that_stands_still(server):
    options = {"views": "frames", "output.fps": 2, "pass": "position", "format": "npy", "view": "front"}
    files = unzip(server.render(gltf_quad(animations=MOVE), width=96, height=32, **options))
    cameras = json.loads(files["cameras.json"])
    assert len(cameras) == 4 and all(each["world_to_camera"] == cameras[0]["world_to_camera"] for each in cameras)
    for i, position in enumerate(arrays(files, "position")):
        x = position[position.any(-1)][:, 0]
        assert np.allclose([x.min(), x.max()], [i - 1, i + 1], atol=0.1)


def test_the_ground_does_not_rise_with_what_moves(server):
    """Turned so that it rises by 4. Its shadow must stay below where it started."""
    model = data_uri(gltf_quad({"doubleSided": True}, animations=MOVE))
    scene = {"objects": [{"model": model, "rotation": [0, 0, 90]}],
             "output": {"width": 64, "views": "frames", "fps": 2, "pass": ["color", "id"]}}
    files = unzip(server.render(scene))
    shadow = (pixels(files["0003-color.png"])[..., 3] > 0) & (np.arange(64) > 44)[:, None]
    assert shadow.any() and not pixels(files["0003-id.png"])[36:].any()


def test_a_sheet_has_the_views_in_rows(server):
    views = [pixels(file) for name, file in unzip(server.render(TOY, views=5, background="teal")).items()
             if name.endswith(".png")] + [np.full((30, 40, 3), [0, 128, 128])]
    sheet = server.render(TOY, views=5, layout="sheet", background="teal").image()
    assert (np.asarray(sheet) == np.vstack([np.hstack(views[:3]), np.hstack(views[3:])])).all()
    depths = arrays(unzip(server.render(TOY, views=3, format="npy", **{"pass": "depth"})), "depth")
    assert (array(server, TOY, "depth", views=3, layout="sheet", **{"output.columns": 1}) == np.vstack(depths)).all()


@pytest.mark.parametrize("options", [{"format": "png"}, {"format": "webp", "quality": 100}])
def test_an_animation_plays_the_views(server, options):
    size = {"width": 260, "height": 200, "views": 3}  # more than one stripe of a PNG
    files = unzip(server.render(TOY, **size))
    animation = server.render(TOY, layout="animation", **size, **options, **{"output.fps": 12.5}).image()
    assert (animation.format.lower(), animation.n_frames, animation.info["loop"]) == (options["format"], 3, 0)
    for i, frame in enumerate(ImageSequence.Iterator(animation)):
        shown, expected = np.asarray(frame.convert("RGBA")), pixels(files[f"{i:04}-color.png"])
        assert ((shown == expected) | (expected[..., 3:] == 0)).all() and (shown[..., 3] == expected[..., 3]).all()
        assert frame.info["duration"] == 80


@pytest.mark.parametrize("name", ["jpeg", "webp"])
def test_quality_buys_likeness_with_bytes(server, name):
    size = {"width": 160, "height": 120}
    exact = np.asarray(server.render(TOY, background="white", **size).image()).astype(float)
    low, high = (server.render(TOY, format=name, quality=quality, **size) for quality in (10, 95))
    errors = []
    for response in low, high:
        on_white = Image.alpha_composite(Image.new("RGBA", (160, 120), "white"), response.image().convert("RGBA"))
        errors.append(np.abs(np.asarray(on_white)[..., :3] - exact).mean())
    assert high.headers["Content-Type"] == f"image/{name}" and high.image().format.lower() == name
    assert len(low.body) < len(high.body) and errors[0] > errors[1] and errors[1] < 2.5


def test_lossy_formats_leave_exact_passes_as_png(server):
    files = unzip(server.render(TOY, format="jpeg", **{"pass": "color,id"}))
    assert list(files) == ["0000-color.jpg", "0000-id.png", "cameras.json"]


@pytest.mark.parametrize("accept, query, expected", [
    ("*/*", "", "png"), ("image/*", "", "png"), ("text/html", "", "png"), ("image/jpeg", "", "jpeg"),
    (CHROME_IMG, "", "webp"), ("image/webp;q=0.5, IMAGE/JPEG ; q=0.9", "", "jpeg"), (";,, ;q=,", "", "png"),
    ("image/png;q=0, image/*", "", "webp"), ("image/webp, image/png", "", "png"), ("image/webp;q=0", "", "png"),
    ("image/webp", "format=png", "png"), ("image/jpeg", "pass=depth", "png"), ("image/jpeg", "pass=normal", "png"),
    ("image/jpeg", "layout=animation", "png")])
def test_accept_picks_the_format_if_none_is_named(server, accept, query, expected):
    response = server.request("POST", f"/v1/render?{query}", TOY, {"Accept": accept})
    assert response.image().format.lower() == expected and response.headers["Content-Type"] == f"image/{expected}"


def test_each_format_that_accept_picks_has_its_own_tag(server):
    target = f"/v1/render?width=8&model={server.upload(gltf_quad())}"
    webp = server.get(target, {"Accept": CHROME_IMG}).ok()
    known = {"If-None-Match": webp.headers["ETag"]}
    again = server.get(target, {"Accept": "image/webp", **known})
    assert (again.status, again.headers["Vary"], webp.headers["Vary"]) == (304, "Accept", "Accept")
    assert server.get(target, known).image().format == "PNG"
    assert "Vary" not in server.get(target + "&format=webp").ok().headers


@pytest.mark.parametrize("output, pointer, words", [
    ({"views": 0}, "views", "a count"), ({"views": []}, "views", "a count"), ({"views": 10001}, "views", "--max-views"),
    ({"views": ["top", "frnt"]}, "views/1", '"front"'), ({"views": [{"fovv": 1}]}, "views/0/fovv", '"fov"'),
    ({"views": ["top", 3]}, "views/1", "an object"), ({"views": "frames"}, "views", "animation"),
    ({"views": ["top", {"near": 2, "far": 1}]}, "views/1/near", "in view 1"),
    ({"views": [{"world_to_camera": np.diag([1, 1, -1, 1]).tolist()}]}, "views/0/world_to_camera", "mirrors"),
    ({"views": [{"intrinsics": {"cx": 1}}]}, "views/0/intrinsics/fx", "missing"),
    ({"views": 100, "layout": "sheet"}, "layout", "--max-pixels"), ({"pass": ["id", "dept"]}, "pass/1", '"depth"'),
    ({"pass": ["id", "uv"], "layout": "sheet"}, "layout", "zip"), ({"pass": "id", "format": "jpeg"}, "format", "npy"),
    ({"layout": "animation", "format": "npy"}, "format", "webp"), ({"format": "png", "quality": 5}, "quality", "jpeg"),
    ({"width": 16384, "height": 1, "format": "webp"}, "format", "16383"), ({"fps": 3}, "fps", "animation")])
def test_an_output_that_cannot_be_is_refused_with_its_cause(server, output, pointer, words):
    problem = server.render({**TOY, "output": {"width": 1024, **output} if "layout" in output else {
        "width": 8, **output}}).problem(422)
    assert problem["pointer"] == f"/output/{pointer}" and words in problem["detail"]


def test_an_empty_data_pass_is_warned_of(server):
    assert server.render(head_on(), **{"pass": "depth"}).ok().headers["Rasterd-Warnings"] == "1"
    assert "Rasterd-Warnings" not in server.render(head_on(quad(color="black")), **{"pass": "albedo"}).ok().headers


def test_views_take_the_memory_of_one_at_a_time(start_server):
    """The raw depths alone are 100 MiB."""
    server = start_server("--max-memory", 32, "--threads", 1)
    scene = {"objects": [{"shape": "box"}], "lights": [], "camera": {"margin": 0.45}}
    body = server.render(scene, views=100, width=512, format="npy", **{"pass": "depth"}).ok().body
    assert len(zipfile.ZipFile(io.BytesIO(body)).namelist()) == 101


def render_command(*arguments, **more):
    return subprocess.run([BINARY, "render", *map(str, arguments)], env=environment(), check=False,
                          **{"stderr": subprocess.PIPE, **more})


def test_the_command_draws_many_files_and_goes_on_past_a_bad_one(server, tmp_path):
    scenes = {name: {**TOY, "camera": {"azimuth": 50 * i}} for i, name in enumerate(["a", "b=1", "c"])}
    for name, scene in {**scenes, "bad": {"objects": 1}}.items():
        (tmp_path / f"{name}.json").write_text(json.dumps(scene))
    done = render_command(*sorted(tmp_path.glob("*.json")), "-o", tmp_path / "{}-small.JPG")
    assert done.returncode == 1 and b"bad.json: objects" in done.stderr and b"1 of 4" in done.stderr
    for name, scene in scenes.items():
        assert (tmp_path / f"{name}-small.JPG").read_bytes() == server.render(scene, format="jpeg").body
    two = tmp_path / "a.json", tmp_path / "c.json"
    assert render_command(*two, "-o", f"{tmp_path}/out/", "views=2").stderr == b""
    assert (tmp_path / "out/c.zip").read_bytes() == server.render(scenes["c"], views=2).body
    assert b"the same output" in render_command(*two, "-o", tmp_path / "one.png").stderr
    assert b"layout=sheet" in render_command(two[0], "-o", tmp_path / "one.png", "views=2").stderr
    assert not (tmp_path / "one.png").exists()


def test_the_command_shows_progress_on_a_terminal(tmp_path):
    ours, theirs = pty.openpty()
    render_command("-", "-o", tmp_path / "x.png", "--timeout=0.8", "--threads=1", input=json.dumps(ENDLESS).encode(),
                   stderr=theirs)
    shown = os.read(ours, 1 << 16)
    os.close(ours)
    os.close(theirs)
    assert shown.startswith(b"\r[") and b"% " in shown and b"\r\033[Krasterd: " in shown


@pytest.mark.parametrize("options", [{"format": "webp", "pass": "color,id"}, {"format": "npy", "pass": "color,depth"},
                                     {"format": "webp", "layout": "animation"}])
def test_views_that_are_encoded_side_by_side_are_those_of_one_thread(start_server, options):
    scene = {"objects": [{"shape": "cone", "rotation": [40, 0, 0]}], "output": {"width": 24, "views": 7}}
    one, three = (start_server("--threads", threads).render(scene, **options).ok().body for threads in (1, 3))
    assert one == three
