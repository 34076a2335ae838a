"""`rasterd render` and `rasterd inspect` on directories of models."""

import json
import os
import struct

import pytest
from command_line import (BLUE, RED, SQUARE, create_png, create_textured_model, create_zip, get_center_color,
                          list_files, render, run_command, write_files)
from scene_parts import gltf_quad
from workloads import stl

# A right tetrahedron with legs of 3, 4 and 5 along the axes.
TETRAHEDRON = "v 0 0 0\nv 3 0 0\nv 0 4 0\nv 0 0 5\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n"


def create_colored_zip(color):
    return create_zip({**create_textured_model("t.png"), "m/t.png": create_png(color)})


def test_a_directory_run_takes_zips_of_one_model_and_reports_what_it_skips(tmp_path):
    write_files(tmp_path / "m", {
        "chair.zip": create_colored_zip(RED), "photos.zip": create_zip({"a.png": create_png(RED)}),
        "nested.zip": create_zip({"source/a.zip": create_colored_zip(BLUE)}),
        "two.zip": create_zip({"a.obj": SQUARE, "b.obj": TETRAHEDRON}),
        "text.zip": create_zip({"a.zip": create_zip({"a.txt": "words"})}),
        "part.step": "ISO-10303-21;", "scene.json": "{}", "wood.png": create_png(RED), ".hidden.txt": ""})
    os.mkfifo(tmp_path / "m/pipe.stl")
    result = render(tmp_path, "m", "-o", "out")
    assert result.returncode == 0 and list_files(tmp_path / "out") == ["chair.png", "nested.png"]
    assert [get_center_color(tmp_path / f"out/{name}.png") for name in ("chair", "nested")] == [RED, BLUE]
    skipped = "part.step", "photos.zip", "pipe.stl", "scene.json", "text.zip", "two.zip"
    assert sorted(line.split(": ")[1:3] for line in result.stderr.splitlines()) == [
        ["skipped", f"m/{name}"] for name in skipped]
    assert render(tmp_path, "m", "m/chair.zip", "m/two.zip", "-o", "out").returncode == 0
    assert list_files(tmp_path / "out") == ["chair.png", "nested.png", "two.png"]


def test_a_damaged_zip_fails_and_an_output_zip_is_no_input(tmp_path):
    write_files(tmp_path, {"m/a.stl": stl()})
    assert [render(tmp_path, "m", "-o", "m", "views=2").stderr for _ in range(2)] == ["", ""]
    assert list_files(tmp_path) == ["m/a.stl", "m/a.zip"]
    write_files(tmp_path, {"m/b.zip": create_colored_zip(RED)[:100]})
    assert "1 of 2 inputs failed" in render(tmp_path, "m", "-o", "out").stderr


@pytest.mark.parametrize("output", ["out", "out/{}.png"])
@pytest.mark.parametrize("first, second", [("cup.stl", "cup.obj"), ("cup.obj", "cup.stl"), ("cup.zip", "cup.obj"),
                                           ("cup.stl", "cup.zip")])
def test_an_output_keeps_its_name_when_a_sibling_is_added_or_removed(tmp_path, output, first, second):
    write_files(tmp_path / "m", {first: create_colored_zip(RED)})
    render(tmp_path, "m", "-o", output)
    write_files(tmp_path / "m", {second: create_colored_zip(BLUE)})
    for _ in range(2):
        assert render(tmp_path, "m", "-o", output).stderr == ""
        assert {name: get_center_color(tmp_path / "out" / name) for name in list_files(tmp_path / "out")} == {
            "cup.png": RED, f"{second}.png": BLUE}
        (tmp_path / "m" / first).unlink(missing_ok=True)


def test_new_inputs_that_collide_keep_their_extensions(tmp_path):
    archive = create_colored_zip(RED)
    write_files(tmp_path / "m", {"a.stl": stl(), "a.obj": SQUARE, "a.stl.zip": archive,
                                 "b.stl": stl(), "b.zip": archive})
    assert render(tmp_path, "m", "-o", "out").returncode == 0
    assert list_files(tmp_path / "out") == ["a.obj.png", "a.stl.png", "a.stl.zip.png", "b.png", "b.zip.png"]


def run_update(directory, *arguments):
    """Returns the names of the outputs that the run wrote."""
    def get_versions():
        return {(path.name, path.stat().st_ino, path.stat().st_ctime_ns) for path in directory.glob("out/m/*")
                if path.is_file()}

    before = get_versions()
    assert render(directory, "kit", "-o", "out", "--update", *arguments).returncode == 0
    return sorted(name for name, _, _ in get_versions() - before)


def test_update_renders_exactly_what_has_changed(tmp_path):
    kit = tmp_path / "kit"
    write_files(kit, {**create_textured_model("../maps/t.png"), "m/b.stl": stl()})
    assert run_update(tmp_path) == ["a.png", "b.png"]
    assert "2 of 2 inputs are up to date" in render(tmp_path, "kit", "-o", "out", "--update").stderr
    for files, expected in [({}, []), ({"m/b.stl": stl(seed=1)}, ["b.png"]), ({"m/t.png": create_png(BLUE)}, ["a.png"]),
                            ({"maps/t.png": create_png(RED)}, ["a.png"]), ({"m/t.png": create_png(RED)}, []),
                            (create_textured_model("t.png"), ["a.png"]), ({"m/c.stl": stl()}, ["c.png"])]:
        write_files(kit, files)
        assert run_update(tmp_path) == expected, list(files)

    status = (kit / "m/b.stl").stat()
    write_files(kit, {"m/b.stl": stl(seed=2)})
    os.utime(kit / "m/b.stl", ns=(status.st_atime_ns, status.st_mtime_ns))
    (kit / "m/t.png").unlink()
    (tmp_path / "out/m/c.png").unlink()
    assert run_update(tmp_path) == ["a.png", "b.png", "c.png"]


def test_update_follows_the_options_and_distrusts_a_damaged_record(tmp_path):
    write_files(tmp_path, {"kit/m/a.stl": stl()})
    assert [run_update(tmp_path, *options) for options in ([], ["width=9"], ["width=9"], ["format=webp"], [], [])] == [
        ["a.png"], ["a.png"], [], ["a.webp"], ["a.png"], []]
    render(tmp_path, "kit", "-o", "out", "width=10")
    assert run_update(tmp_path) == ["a.png"]
    [record] = (tmp_path / "out/m/.rasterd").iterdir()
    for size in 0, 20, 33:
        os.truncate(record, size)
        assert run_update(tmp_path) == ["a.png"]


EMPTY_MODELS = {
    "no-nodes.gltf": '{"asset": {"version": "2.0"}, "scenes": [{}]}',
    "no-facets.stl": bytes(84),
    "zero-area.stl": struct.pack("<80xI12x9f2x", 1, 0, 0, 0, 1, 0, 0, 2, 0, 0),
    "transparent.gltf": gltf_quad({"alphaMode": "BLEND", "pbrMetallicRoughness": {"baseColorFactor": [1, 1, 1, 0]}}),
}


@pytest.mark.parametrize("options", [[], ["views=2"]])
@pytest.mark.parametrize("name", EMPTY_MODELS)
def test_a_model_with_nothing_to_draw_fails(tmp_path, name, options):
    write_files(tmp_path / "m", {name: EMPTY_MODELS[name], "whole.stl": stl()})
    result = run_command(tmp_path, "render", "m", "-o", "out", "width=64", *options)
    assert result.returncode == 1 and f"rasterd: m/{name}: " in result.stderr and "view" not in result.stderr
    assert [name.split(".")[0] for name in list_files(tmp_path / "out")] == ["whole"]


def test_a_model_that_only_the_camera_misses_is_a_warning(tmp_path):
    write_files(tmp_path, {"a.obj": SQUARE})
    result = render(tmp_path, "a.obj", "-o", "a.png", "view=left", "camera.projection=orthographic")
    assert result.returncode == 0 and "edge-on" in result.stderr


def inspect(directory, *arguments, **options):
    result = run_command(directory, "inspect", *arguments, **options)
    return result.returncode, [json.loads(line) for line in result.stdout.splitlines()]


def test_inspect_prints_a_line_for_each_model(tmp_path):
    write_files(tmp_path / "m", {'a "1"\n.obj': TETRAHEDRON, "b.glb": "glTF", "c.zip": create_colored_zip(RED),
                                 "d.obj": "mtllib gone.mtl\n" + SQUARE, "notes.txt": ""})
    write_files(tmp_path, {"scene.json": "{}"})
    status, (closed, damaged, zipped, incomplete, scene, missing) = inspect(tmp_path, "m", "scene.json", "missing.stl")
    assert status == 1 and (closed["input"], closed["format"], closed["triangles"]) == ('m/a "1"\n.obj', "obj", 4)
    assert closed["volume"] == pytest.approx(3 * 4 * 5 / 6) and closed["bounds"] == {"min": [0, 0, 0], "max": [3, 4, 5]}
    assert (zipped["area"], zipped["watertight"], zipped["warnings"]) == (pytest.approx(1), False, [])
    assert [warning["code"] for warning in incomplete["warnings"]] == ["missing-material"]
    assert [list(line) for line in (damaged, scene, missing)] == [["input", "error"]] * 3


def test_inspect_gives_the_servers_description_and_measures(server, tmp_path):
    model = stl(500)
    write_files(tmp_path, {"a.stl": model})
    description = server.post("/v1/assets", model).ok().json()
    query = {"scene": {"objects": [{"model": description["id"], "scale": 2}]},
             "queries": [{"type": "measure", "object": 1}]}
    expected = {**description, **server.post("/v1/query", query).ok().json()["results"][0]}
    for operand in "a.stl", "-":
        with (tmp_path / "a.stl").open("rb") as stdin:
            assert inspect(tmp_path, operand, "objects.0.scale=2", stdin=stdin) == (0, [{"input": operand, **expected}])
    assert "only for `rasterd render`" in run_command(tmp_path, "inspect", "a.stl", "--force").stderr
