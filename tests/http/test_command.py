"""`rasterd render`: its arguments, and the files that an input may read."""

import json
import os

import pytest
from command_line import (BLUE, RED, SQUARE, create_png, create_textured_model, get_center_color, list_files, render,
                          write_files)
from scene_parts import gltf_quad
from workloads import stl


@pytest.mark.parametrize("reference, location", [("wood.png", "wood.png"), ("maps\\Wood.PNG", "Maps/wood.png"),
                                                 ("C:\\Users\\me\\wood.png", "wood.png")])
def test_a_model_finds_its_files(tmp_path, reference, location):
    write_files(tmp_path, {**create_textured_model(reference), f"m/{location}": create_png(RED)})
    assert render(tmp_path, "m/a.obj", "-o", "out.png").stderr == ""
    assert get_center_color(tmp_path / "out.png") == RED


@pytest.mark.parametrize("reference", ["../secret.png", "{}/secret.png", ".hidden/secret.png", "pipe.png",
                                       "link.png", "up/secret.png", "shown/secret.png"])
def test_a_model_finds_no_other_files(tmp_path, reference):
    write_files(tmp_path, {**create_textured_model(reference.format(tmp_path)), "secret.png": create_png(RED),
                           "m/.hidden/secret.png": create_png(RED)})
    os.mkfifo(tmp_path / "m/pipe.png")
    for link, target in {"link.png": "../secret.png", "up": "..", "shown": ".hidden"}.items():
        (tmp_path / "m" / link).symlink_to(target)
    assert "warning: m/a.obj: " in render(tmp_path, "m/a.obj", "-o", "out.png").stderr
    assert get_center_color(tmp_path / "out.png") != RED


def test_links_lead_within_the_directory_and_to_where_the_model_lies(tmp_path):
    write_files(tmp_path, {**create_textured_model("t.png"), "m/maps/1": create_png(RED)})
    (tmp_path / "m/t.png").symlink_to("maps/1")
    (tmp_path / "links").mkdir()
    for name in ("a.obj", "a.mtl", "t.png"):
        (tmp_path / "links" / name).symlink_to(f"../m/{name}")
    for directory in ("m", "links"):
        assert render(tmp_path, f"{directory}/a.obj", "-o", f"{directory}.png").stderr == ""
        assert get_center_color(tmp_path / f"{directory}.png") == RED


def test_a_model_finds_files_above_it_within_the_directory_that_was_given(tmp_path):
    write_files(tmp_path, {"kit/models/a.obj": "mtllib ../Materials/a.mtl\n" + SQUARE,
                           "kit/materials/a.mtl": "newmtl paint\nmap_Kd ..\\maps\\t.png\n",
                           "kit/maps/t.png": create_png(RED), "kit/models/maps/t.png": create_png(BLUE)})
    assert render(tmp_path, "kit", "-o", "out").stderr == ""
    assert get_center_color(tmp_path / "out/models/a.png") == RED
    assert "only if INPUT is a directory that holds both" in render(tmp_path, "kit/models/a.obj", "-o", "a.png").stderr
    assert get_center_color(tmp_path / "a.png") not in (RED, BLUE)


@pytest.mark.parametrize("reference",
                         ["../../secret.png", "../.hidden/secret.png", "../link.png", "../" * 300 + "x.png"],
                         ids=lambda reference: reference[:24])
def test_a_model_finds_no_file_outside_the_directory_that_was_given(tmp_path, reference):
    write_files(tmp_path / "kit", {**create_textured_model(reference), "../secret.png": create_png(RED),
                                   ".hidden/secret.png": create_png(RED)})
    write_files(tmp_path, create_textured_model("../secret.png"))
    (tmp_path / "kit/link.png").symlink_to("../secret.png")
    (tmp_path / "kit/linked").symlink_to("../m")
    assert render(tmp_path, "kit", "-o", "out").returncode == 0
    assert RED not in (get_center_color(tmp_path / "out/m/a.png"), get_center_color(tmp_path / "out/linked/a.png"))


@pytest.mark.parametrize("arguments, message", [(["widht=8"], 'did you mean "width"'), (["--width", "8"], "width=512"),
                                                (["size=8x8"], "width, height"), (["height=0"], "output.height"),
                                                (["views=2"], "layout=sheet"), (["-o", "out/{}.GIF"], ".GIF files")])
def test_an_invalid_argument_is_reported_once(tmp_path, arguments, message):
    write_files(tmp_path, {f"m/{number}.stl": stl() for number in range(5)})
    result = render(tmp_path, "m", "--threads=1", *arguments, *([] if "-o" in arguments else ["-o", "out/{}.png"]))
    assert result.returncode > 0 and len(result.stderr.splitlines()) == 1 and message in result.stderr
    assert not (tmp_path / "out").exists()


def test_failures_speak_of_files_and_not_of_requests(tmp_path):
    lacking = json.loads(gltf_quad({}))
    lacking["buffers"][0]["uri"] = "a.bin"
    write_files(tmp_path, {"m/a.gltf": json.dumps(lacking), "m/b.obj": "", "m/c.obj": "<!doctype html><html>"})
    a, b, c, _ = render(tmp_path, "m", "-o", "out").stderr.splitlines()
    assert a.endswith("a.bin is missing") and b.endswith("the file is empty") and c.endswith("COLLADA and 3DS")


def test_equal_files_keep_their_own_neighbours(tmp_path):
    scene = json.dumps({"objects": [{"model": "m/a.obj"}]})
    for name, color in {"red": RED, "blue": BLUE}.items():
        write_files(tmp_path / name, {**create_textured_model("t.png"), "m/t.png": create_png(color),
                                      f"{name}.json": scene})
    assert render(tmp_path, ".", "red/red.json", "blue/blue.json", "-o", "out").stderr == ""
    colors = [get_center_color(tmp_path / f"out/{name}.png") for name in ("red/m/a", "blue/m/a", "red", "blue")]
    assert colors == [RED, BLUE] * 2
    (tmp_path / "red/m/a.obj").unlink()
    assert 'no file "m/a.obj"' in render(tmp_path, "red/red.json", "-o", "out.png").stderr


def test_a_directory_of_mixed_files(tmp_path):
    write_files(tmp_path, {**create_textured_model("t.png"), "m/t.png": create_png(RED), "m/a.STL": stl(),
                           "m/deep/v1.2.stl": stl(), "m/broken.glb": "glTF", "m/._a.STL": "metadata",
                           "m/.git/b.stl": stl()})
    result = render(tmp_path, "m/", "-o", "new/thumbs/{}.png")
    assert result.returncode == 1
    assert [line.split(": ")[1] for line in result.stderr.splitlines()] == ["m/broken.glb", "1 of 4 inputs failed"]
    assert list_files(tmp_path / "new/thumbs") == ["a.STL.png", "a.obj.png", "deep/v1.2.png"]
    assert "no model file in new" in render(tmp_path, "new", "-o", "out/").stderr


def test_flags_end_at_two_dashes_and_are_the_commands_own(tmp_path):
    write_files(tmp_path, {"-o.stl": stl()})
    assert render(tmp_path, "-o", "out.png", "--", "-o.stl").returncode == 0
    assert "--port is only for the server" in render(tmp_path, "--port=1", "-o", "out.png", "--", "-o.stl").stderr
    message = render(tmp_path, "--help").stdout
    assert "--threads" in message and "azimuth" in message and "--port" not in message
