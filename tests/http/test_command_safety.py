"""`rasterd render` destroys nothing: marks, atomic writes, signals, and inputs that change while they are read."""

import gzip
import io
import json
import os
import resource
import shutil
import signal
import stat
import subprocess
import tempfile
import zipfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
from command_line import (FLAT, RED, SQUARE, create_png, create_textured_model, create_zip,
                          list_files, read_files, render, run_command, write_files)
from harness import BINARY, PATIENCE, environment, wait_until
from PIL import Image
from scene_parts import collada, gltf_quad
from workloads import SMALL, stl

FORMATS = {
    "png": ("png", {}),
    "scaled-png": ("png", {"pass": "depth"}),
    "apng": ("png", {"views": 3, "layout": "animation"}),
    "sheet": ("png", {"views": 3, "layout": "sheet"}),
    "jpeg": ("jpg", {"format": "jpeg"}),
    "webp": ("webp", {"format": "webp"}),
    "lossless-webp": ("webp", {"format": "webp", "quality": 100, "background": "transparent"}),
    "animated-webp": ("webp", {"format": "webp", "views": 3, "layout": "animation"}),
    "npy": ("npy", {"format": "npy"}),
    "zip": ("zip", {"views": 2}),
}


def render_format(directory, name, *arguments):
    options = [f"{key}={value}" for key, value in FORMATS[name][1].items()]
    return run_command(directory, "render", "a.stl", "-o", "out/", "width=16", *options, *arguments)


@pytest.mark.parametrize("name", FORMATS)
def test_a_copy_of_an_http_response_is_replaced_but_an_edited_one_is_not(server, tmp_path, name):
    extension, options = FORMATS[name]
    response = server.render(stl(), width=16, **options).ok().body
    older = server.render(stl(), width=12, **options).ok().body
    write_files(tmp_path, {"a.stl": stl(), f"out/a.{extension}": older})
    output_path = tmp_path / f"out/a.{extension}"
    assert render_format(tmp_path, name).stderr == ""
    assert output_path.read_bytes() == response

    edited = bytearray(response)
    edited[-60 if name == "zip" else len(edited) // 2] ^= 1
    output_path.write_bytes(edited)
    assert "--force" in render_format(tmp_path, name).stderr and output_path.read_bytes() == edited
    assert render_format(tmp_path, name, "--force").stderr == "" and output_path.read_bytes() == response


def edit_with_metadata(path):
    if path.suffix == ".zip":
        with zipfile.ZipFile(path, "a") as archive:  # keeps the comment
            archive.writestr("notes.txt", "mine")
    elif path.suffix == ".npy":
        array = np.load(path, mmap_mode="r+")  # keeps the header
        array[0, 0] ^= 1
        array.flush()
    else:
        image = Image.open(io.BytesIO(path.read_bytes()))
        image.putpixel((0, 0), RED)
        image.save(path, comment=image.info.get("comment"))


@pytest.mark.parametrize("name", ["png", "jpeg", "webp", "npy", "zip"])
def test_an_output_that_another_tool_edited_is_kept(tmp_path, name):
    write_files(tmp_path, {"a.stl": stl()})
    render_format(tmp_path, name)
    edit_with_metadata(tmp_path / f"out/a.{FORMATS[name][0]}")
    before = read_files(tmp_path)
    assert render_format(tmp_path, name).returncode == 1 and read_files(tmp_path) == before


def test_a_refused_output_fails_only_its_input(tmp_path):
    write_files(tmp_path, {"m/bowl.stl": stl(), "m/cup.stl": stl(), "m/cup.png": create_png(RED), "m/plate.stl": stl()})
    result = render(tmp_path, "m", "-o", "m")
    refusal, summary = result.stderr.splitlines()
    assert result.returncode == 1 and "m/cup.stl: m/cup.png" in refusal and "1 of 3 inputs failed" in summary
    assert [Image.open(tmp_path / f"m/{name}.png").width for name in ("bowl", "cup", "plate")] == [8, 2, 8]
    assert "takes no value" in render(tmp_path, "m", "-o", "m", "--force=false").stderr
    assert render(tmp_path, "m", "-o", "m", "--force").stderr == "" and Image.open(tmp_path / "m/cup.png").width == 8


@pytest.mark.parametrize("other", ["0", "z"])
@pytest.mark.parametrize("statement", ["map_Kd", "map_Ks"])
def test_the_texture_of_another_input_is_kept(tmp_path, other, statement):
    write_files(tmp_path, {**create_textured_model(f"{other}.png", statement), f"m/{other}.png": create_png(RED),
                           f"m/{other}.stl": stl()})
    assert f"m/{other}.png is not marked" in render(tmp_path, "m", "-o", "m", "--threads=1").stderr
    assert (tmp_path / f"m/{other}.png").read_bytes() == create_png(RED) and (tmp_path / "m/a.png").exists()


def create_marked_png(directory):
    write_files(directory, {"marked/a.stl": stl()})
    assert render(directory, "marked/a.stl", "-o", "marked/a.png", "width=4").returncode == 0
    return (directory / "marked/a.png").read_bytes()


def create_gltf_with_unread_image(uri):
    return gltf_quad({"extensions": {"VENDOR_paint": {"texture": {"index": 0}}}}, textures=[{"source": 0}],
                     images=[{"uri": uri}])


# Each is the input, its files, and the texture that it references.
REFERENCES = {
    "read": ("m/a.obj", create_textured_model("t.png"), "m/t.png"),
    "map_Ks": ("m/a.obj", create_textured_model("t.png", "map_Ks"), "m/t.png"),
    "options": ("m/a.obj", create_textured_model("-s 1 1 1 old wood.png", "refl"), "m/old wood.png"),
    "windows-path": ("m/a.obj", create_textured_model("C:\\me\\Maps\\T.PNG", "disp"), "m/maps/t.png"),
    "normal-form": ("m/a.obj", create_textured_model("caf\u00e9.png", "map_Ks"), "m/cafe\u0301.png"),
    "parent": ("m/a.obj", create_textured_model("../t.png", "map_Ks"), "t.png"),
    "no-extension": ("m/a.obj", create_textured_model("specular", "map_Ks"), "m/specular"),
    "unused-material": ("m/a.obj", create_textured_model("t.png", "newmtl spare\nmap_Kd"), "m/t.png"),
    "gltf-extension": ("m/a.gltf", {"m/a.gltf": create_gltf_with_unread_image("maps/t.png")}, "m/maps/t.png"),
    "escapes": ("m/a.gltf", {"m/a.gltf": create_gltf_with_unread_image("caf\u00e9%20\U0001F600.png")},
                "m/caf\u00e9 \U0001F600.png"),
    "gzip": ("m/a.gz", {"m/a.gz": gzip.compress(create_gltf_with_unread_image("t.png"))}, "m/t.png"),
    "xml": ("m/a.dae", {"m/a.dae": collada("x.png").replace(
        b"</library_images>", b'<image id="spare"><init_from>a&amp;b.png</init_from></image></library_images>')},
        "m/a&b.png"),
    "scene": ("s.json", {"s.json": '{"objects": [{"model": "m/a.obj"}]}', **create_textured_model("t.png", "map_Ks")},
              "m/t.png"),
}


@pytest.mark.parametrize("name", REFERENCES)
def test_an_exact_output_does_not_replace_a_referenced_image(tmp_path, name):
    input_path, files, texture = REFERENCES[name]
    unrelated = f"elsewhere/{Path(texture).name}"
    write_files(tmp_path, {**files, texture: create_png(RED), unrelated: create_png(RED)})
    result = render(tmp_path, input_path, "-o", texture)
    assert result.returncode == 1 and f"{texture} is an input or a file that one names" in result.stderr
    assert (tmp_path / texture).read_bytes() == create_png(RED)
    assert render(tmp_path, input_path, "-o", unrelated).returncode == 0
    assert Image.open(tmp_path / unrelated).width == 8


@pytest.mark.parametrize("is_marked", [False, True])
@pytest.mark.parametrize("name", [name for name in REFERENCES if name != "no-extension"])
def test_a_file_that_another_input_names_is_never_replaced(tmp_path, name, is_marked):
    input_path, files, texture = REFERENCES[name]
    contents = create_marked_png(tmp_path) if is_marked else create_png(RED)
    directory, other = Path(texture).parent, f"other/{Path(texture).stem}.stl"
    write_files(tmp_path, {**files, texture: contents, other: stl(), "z.stl": stl(), f"{directory}/z.png": contents})
    result = render(tmp_path, other, input_path, "z.stl", "-o", f"{directory}/", *([] if is_marked else ["--force"]))
    assert result.returncode == 1 and f"{texture} is an input or a file that one names" in result.stderr
    assert "1 of 3 inputs failed" in result.stderr and (tmp_path / texture).read_bytes() == contents
    assert Image.open(tmp_path / directory / "z.png").width == 8


@pytest.mark.parametrize("output", ["m", "m/{}.png"])
@pytest.mark.parametrize("is_link", [False, True])
def test_force_keeps_the_textures_of_a_directory(tmp_path, output, is_link):
    write_files(tmp_path, {**create_textured_model("t.png\nmap_Ks a.png"), "m/t.stl": stl(), "m/z.stl": stl(),
                           "m/damaged.stl": b"\x1f\x8b damaged", "m/z.png": "old"})
    for name in "a.png", "t.png":
        write_files(tmp_path, {f"m/real-{name}" if is_link else f"m/{name}": create_png(RED)})
        if is_link:
            (tmp_path / "m" / name).symlink_to(f"real-{name}")
    assert "3 of 4 inputs failed" in render(tmp_path, "m", "-o", output, "--force").stderr
    assert [Image.open(tmp_path / f"m/{name}.png").width for name in "atz"] == [2, 2, 8]


def test_an_earlier_output_is_replaced_if_its_own_input_only_mentions_it(tmp_path):
    write_files(tmp_path, {"m/a.obj": "# baked from a.png\n" + SQUARE, "m/b.stl": stl()})
    for width in 8, 12:
        assert render(tmp_path, "m", "-o", "m", f"width={width}").returncode == 0
        assert Image.open(tmp_path / "m/a.png").width == width


@pytest.mark.parametrize("output, advice", [("pq/", "a directory that holds both"), ("x.png", "in which {} stands")])
def test_an_output_collision_names_both_inputs(tmp_path, output, advice):
    write_files(tmp_path, {"p/x.stl": stl(), "q/x.stl": stl()})
    result = render(tmp_path, "p", "q", "-o", output)
    assert result.returncode == 1 and "p/x.stl and q/x.stl would have the same output" in result.stderr
    assert advice in result.stderr and list_files(tmp_path) == ["p/x.stl", "q/x.stl"]


def test_only_a_replacement_is_synced_and_a_failed_sync_keeps_the_previous_file(tmp_path):
    write_files(tmp_path, {"a.stl": stl(), "fsync.c": "#include <errno.h>\nint fsync(int) { errno = EIO; return -1; }"})
    subprocess.run(["cc", "-shared", "-fPIC", "fsync.c", "-o", "fsync.so"], cwd=tmp_path, check=True)
    variables = {**environment(), "LD_PRELOAD": str(tmp_path / "fsync.so")}
    variables["ASAN_OPTIONS"] = variables.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0"

    def render_with_failing_sync(width):
        return subprocess.run([BINARY, "render", "a.stl", "-o", "a.png", f"width={width}"], cwd=tmp_path, env=variables,
                              capture_output=True, text=True, timeout=PATIENCE, check=False)

    assert render_with_failing_sync(8).returncode == 0
    before = read_files(tmp_path)
    assert "cannot write a.png: Input/output error" in render_with_failing_sync(12).stderr
    assert read_files(tmp_path) == before


def test_a_reference_is_recognized_through_links(tmp_path):
    write_files(tmp_path, {**create_textured_model("link.png", "map_Ks"), "t.png": create_png(RED)})
    (tmp_path / "m/link.png").symlink_to("../t.png")
    (tmp_path / "out.png").symlink_to("t.png")
    for output in "t.png", "out.png":
        assert "not overwritten" in render(tmp_path, "m/a.obj", "-o", output).stderr


@pytest.mark.parametrize("arguments", [
    ["-o", "a.json", "b.json"], ["-o", "a.stl", "b.stl"], ["-o", "a.zip", "b.zip"], ["-o", "a.gz", "b.gz"],
    ["a.stl", "-o", "m/a.mtl"], ["a.stl", "-o", "diary"], ["b.zip", "-o", "b.zip", "--force"],
    ["b.zip", "-o", ".", "views=2", "--force"], ["m", "-o", "m", "--force"], ["-", "-o", "b.zip", "--force"],
], ids=" ".join)
def test_a_source_file_is_not_replaced(tmp_path, arguments):
    contents = {"json": json.dumps(SMALL), "stl": stl(), "zip": create_zip({"a.stl": stl()}),
                "gz": gzip.compress(stl())}
    write_files(tmp_path, {f"{stem}.{extension}": content for stem in "ab" for extension, content in contents.items()})
    write_files(tmp_path, {**create_textured_model("a.png"), "m/a.png": create_png(RED), "diary": "mine"})
    before = read_files(tmp_path)
    with (tmp_path / "b.zip").open("rb") as stdin:
        result = render(tmp_path, *arguments, stdin=stdin)
    assert result.returncode == 1 and "change OUTPUT" in result.stderr and read_files(tmp_path) == before


def test_an_exact_output_replaces_an_image_through_its_link_and_keeps_its_mode(tmp_path):
    write_files(tmp_path, {"a.stl": stl(), "real/out.png": create_png(RED)})
    (tmp_path / "real/out.png").chmod(0o640)
    for name in "out.png", "new.png":
        (tmp_path / name).symlink_to(f"real/{name}")
        assert render(tmp_path, "a.stl", "-o", name, umask=0o002).stderr == ""
        assert (tmp_path / name).is_symlink() and Image.open(tmp_path / "real" / name).width == 8
    assert [stat.S_IMODE((tmp_path / name).stat().st_mode) for name in ("out.png", "new.png")] == [0o640, 0o664]


@pytest.mark.parametrize("create", [lambda path: path.symlink_to("../diary"), os.mkfifo, Path.touch],
                         ids=["link", "fifo", "empty"])
def test_a_derived_output_is_never_written_through_another_file(tmp_path, create):
    write_files(tmp_path, {"m/a.stl": stl(), "diary": "mine"})
    create(tmp_path / "m/a.png")
    assert "--force" in render(tmp_path, "m", "-o", "m").stderr
    assert render(tmp_path, "m", "-o", "m", "--force").stderr == ""
    assert (tmp_path / "diary").read_text() == "mine" and Image.open(tmp_path / "m/a.png").width == 8


def test_an_exact_output_may_be_a_pipe_a_device_or_an_open_temporary_file(tmp_path):
    write_files(tmp_path, {"a.stl": stl()})
    render(tmp_path, "a.stl", "-o", "expected.png")
    expected = (tmp_path / "expected.png").read_bytes()
    with tempfile.NamedTemporaryFile(dir=tmp_path) as file:
        assert render(tmp_path, "a.stl", "-o", file.name).stderr == "" and file.read() == expected
    with tempfile.TemporaryFile(dir=tmp_path, buffering=0) as file:
        file.write(b"before")
        assert render(tmp_path, "a.stl", "-o", "/proc/self/fd/1", stdout=file).stderr == ""
        assert os.pread(file.fileno(), 1 << 16, 0) == b"before" + expected
    os.mkfifo(tmp_path / "pipe.png")
    with ThreadPoolExecutor() as executor:
        received = executor.submit((tmp_path / "pipe.png").read_bytes)
        assert render(tmp_path, "a.stl", "-o", "pipe.png").stderr == "" and received.result(PATIENCE) == expected
    controller, terminal = os.openpty()
    assert render(tmp_path, "a.stl", "-o", os.ttyname(terminal)).stderr == ""
    assert os.read(controller, 4) == expected[:4]
    os.close(controller)
    os.close(terminal)


@pytest.mark.parametrize("previous", ["absent", "empty", "output"])
@pytest.mark.parametrize("output", ["out/a.npy", "out/{}.npy"])
def test_a_failed_write_changes_nothing(tmp_path, output, previous):
    """RLIMIT_FSIZE stops a write part of the way, as a full disk does."""
    write_files(tmp_path, {"a.stl": stl(), "out/other": "", **({"out/a.npy": ""} if previous == "empty" else {})})
    if previous == "output":
        render(tmp_path, "a.stl", "-o", output)
    before = read_files(tmp_path)
    result = render(tmp_path, "a.stl", "-o", output, "width=64", *(["--force"] if previous == "empty" else []),
                    preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096)))
    assert result.returncode == 1 and "cannot write out/a.npy" in result.stderr and read_files(tmp_path) == before


@contextmanager
def start_render(directory, *arguments):
    with subprocess.Popen([BINARY, "render", *FLAT, *arguments], cwd=directory, env=environment(), text=True,
                          stderr=subprocess.PIPE) as process:
        try:
            yield process
        finally:
            process.kill()


def stop_when(process, condition):
    """Stops the process at a moment when `condition` holds. Returns False if it exits first."""
    while process.poll() is None:
        if condition():
            process.send_signal(signal.SIGSTOP)
            os.waitid(os.P_PID, process.pid, os.WSTOPPED | os.WEXITED | os.WNOWAIT)
            if condition():
                return True
            process.send_signal(signal.SIGCONT)
    return False


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGUSR1], ids=lambda number: number.name)
def test_a_signal_leaves_no_temporary_file(tmp_path, number):
    names = [f"{index:02}" for index in range(40)]
    write_files(tmp_path, {f"m/{name}.stl": stl() for name in names})
    render(tmp_path, "m", "-o", "out/{}.npy")
    with start_render(tmp_path, "m", "-o", "out/{}.npy", "width=600", "--threads=1") as process:
        assert stop_when(process, lambda: any(name.startswith(".") for name in os.listdir(tmp_path / "out")))
        process.send_signal(number)
        process.send_signal(signal.SIGCONT)
        assert process.wait(PATIENCE) == -number
    assert list_files(tmp_path / "out") == [f"{name}.npy" for name in names]
    assert {np.load(path).shape for path in (tmp_path / "out").iterdir()} <= {(8, 8, 3), (600, 600, 3)}
    shutil.rmtree(tmp_path / "out")


def create_large_files(kind):
    """Returns the files of the input m/a.*. The first takes long to read."""
    triangle_count = 200000
    if kind == "stl":
        return {"m/a.stl": stl(triangle_count)}
    if kind == "obj":
        return {"m/a.obj": SQUARE * triangle_count}
    if kind == "mtl":
        return {"m/a.mtl": "newmtl paint\n" + "Kd 1 0 0\n" * 5 * triangle_count, "m/a.obj": "mtllib a.mtl\n" + SQUARE}
    data = np.random.default_rng(0).random(9 * triangle_count, np.float32).tobytes()
    return {"m/a.bin": data, "m/a.gltf": json.dumps({
        "asset": {"version": "2.0"}, "scenes": [{"nodes": [0]}], "nodes": [{"mesh": 0}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}}]}],
        "accessors": [{"bufferView": 0, "componentType": 5126, "count": 3 * triangle_count, "type": "VEC3"}],
        "bufferViews": [{"buffer": 0, "byteLength": len(data)}],
        "buffers": [{"uri": "a.bin", "byteLength": len(data)}]})}


@pytest.mark.parametrize("kind", ["stl", "obj", "mtl", "bin"])
def test_an_input_that_shrinks_while_it_is_read_fails_alone(tmp_path, kind):
    files = {**create_large_files(kind), "m/b.stl": stl()}
    path = tmp_path / next(iter(files))

    def truncate_during_run():
        """Returns None if the file had been read by the time that it was truncated."""
        write_files(tmp_path, files)
        shutil.rmtree(tmp_path / "out", ignore_errors=True)
        with start_render(tmp_path, "m", "-o", "out", "--threads=1") as process:
            if stop_when(process, lambda: str(path) in Path(f"/proc/{process.pid}/maps").read_text()):
                os.truncate(path, 5000)
                process.send_signal(signal.SIGCONT)
            messages = process.communicate(timeout=PATIENCE)[1]
            return (process.returncode, messages) if process.returncode else None

    status, messages = wait_until(truncate_during_run)
    assert status == 1 and "changed while it was being read" in messages and "1 of 2 inputs failed" in messages
    assert list_files(tmp_path / "out") == ["b.png"]


@pytest.mark.parametrize("operand", ["m/lamp.obj", "m"])
def test_a_missing_mtllib_falls_back_to_the_name_of_the_obj(tmp_path, operand):
    write_files(tmp_path, {"m/lamp.obj": "mtllib old.mtl\n" + SQUARE, "m/lamp.mtl": "newmtl paint\nmap_Kd t.png\n",
                           "m/t.png": create_png(RED), "t.stl": stl()})
    assert render(tmp_path, operand, "-o", "out/").stderr == ""
    assert Image.open(tmp_path / "out/lamp.png").convert("RGB").getpixel((4, 4)) == RED
    assert "m/t.png is an input or a file" in render(tmp_path, "t.stl", operand, "-o", "m", "--force").stderr
