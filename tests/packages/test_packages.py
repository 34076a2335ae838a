"""An installed copy, and the Debian packages that `make deb` has left in build/deb."""

import base64
import configparser
import json
import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest
from PIL import Image

ROOT = Path(__file__).resolve().parents[2]
# Only the converter reads this format.
COLLADA_MODEL = (ROOT / "tests/packages/triangle.dae").read_text()


def run(*command, cwd=ROOT, **variables):
    environment = {**os.environ, "MAKEFLAGS": "", **{name: str(value) for name, value in variables.items()}}
    done = subprocess.run(list(map(str, command)), cwd=cwd, env=environment, capture_output=True, text=True,
                          check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout + done.stderr


def files_in(folder):
    return {str(path.relative_to(folder)) for path in folder.rglob("*") if not path.is_dir()}


def package(name):
    [path] = (ROOT / "build/deb").glob(f"{name}_*.deb")
    return path


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    """Staged and then moved into place, as a package is, so that this machine's caches are left alone."""
    folder = tmp_path_factory.mktemp("installed")
    run("make", "install", f"PREFIX={folder}/prefix", f"DESTDIR={folder}/stage")
    return Path(f"{folder}/stage{folder}/prefix").rename(folder / "prefix")


def build(prefix, compiler, source, program, *libraries):
    flags = run("pkg-config", "--cflags", "--libs", "rasterd", *libraries, PKG_CONFIG_PATH=prefix / "lib/pkgconfig")
    run(*compiler.split(), "-Wall", "-Wextra", "-pedantic", "-Werror", source, *flags.split(),
        f"-Wl,-rpath,{prefix}/lib", "-o", program)


def test_uninstall_removes_all_that_install_made(tmp_path):
    stage = tmp_path / "a stage"
    run("make", "install", "PREFIX=/usr", f"DESTDIR={stage}")
    assert {"usr/bin/rasterd", "usr/bin/rasterd-convert", "usr/lib/librasterd.so"} < files_in(stage)
    run("make", "uninstall", "PREFIX=/usr", f"DESTDIR={stage}")
    assert files_in(stage) == set()


def test_the_example_draws_what_the_command_draws(prefix, tmp_path):
    (tmp_path / "model.dae").write_text(COLLADA_MODEL)
    build(prefix, "cc -std=c99", "library/example.c", tmp_path / "example")
    run("./example", "model.dae", "library.png", cwd=tmp_path)
    run(prefix / "bin/rasterd", "render", "model.dae", "-o", "command.png", "width=512", "azimuth=30", cwd=tmp_path)
    assert (tmp_path / "library.png").read_bytes() == (tmp_path / "command.png").read_bytes()


def test_the_library_is_a_good_guest(prefix, tmp_path):
    build(prefix, "c++ -std=c++17 -pthread -fsanitize=address", "tests/packages/embedder.cc", tmp_path / "embedder",
          "libcjson")
    run("localedef", "-i", "de_DE", "-f", "ISO-8859-1", tmp_path / "de_DE")
    assert run(tmp_path / "embedder", tmp_path, RASTERD_MAX_PIXELS=1) == ""


def test_the_library_exports_only_what_its_header_declares(prefix):
    exported = run("nm", "--dynamic", "--defined-only", "--just-symbols", prefix / "lib/librasterd.so").split()
    assert set(exported) == set(re.findall(r"(rasterd_\w+)\(", (prefix / "include/rasterd.h").read_text()))


def test_the_man_page_has_every_flag(prefix):
    flags = re.findall(r"^  (--[\w-]+)", run(prefix / "bin/rasterd", "--help"), re.M)
    page = (prefix / "share/man/man1/rasterd.1").read_text().replace("\\-", "-")
    assert "--max-memory" in flags and re.findall(r"^\.B (--[\w-]+)", page, re.M) == flags


def thumbnailer(prefix):
    entry = configparser.ConfigParser(interpolation=None)
    entry.read(prefix / "share/thumbnailers/rasterd.thumbnailer")
    return entry["Thumbnailer Entry"]


@pytest.mark.parametrize("name, output", [("my model.dae", "out.png"), ("-o=x.dae", ".thumbnail.Ab12Cd")])
def test_the_thumbnailer_runs_as_a_file_manager_runs_it(prefix, tmp_path, name, output):
    (tmp_path / name).write_text(COLLADA_MODEL)
    codes = {"%i": name, "%o": output, "%s": "128"}
    run(*[re.sub("%.", lambda code: codes[code[0]], word) for word in shlex.split(thumbnailer(prefix)["Exec"])],
        cwd=tmp_path, HOME="/nonexistent")
    picture = Image.open(tmp_path / output)
    assert (picture.format, picture.size, picture.getchannel("A").getextrema()) == ("PNG", (128, 128), (0, 255))


def test_the_thumbnailer_has_a_type_for_each_format(prefix):
    run("update-mime-database", prefix / "share/mime", XDG_DATA_HOME=prefix / "share")
    globs = (prefix / "share/mime/globs").read_text() + Path("/usr/share/mime/globs").read_text()
    types = thumbnailer(prefix)["MimeType"].split(";")
    endings = {ending for kind, ending in re.findall(r"^(.+):\*\.(\w+)$", globs, re.M) if kind in types}
    assert endings >= {"glb", "gltf", "obj", "stl", "ply", "3mf", "fbx", "dae", "3ds", "off"}


def test_the_unit_is_sound_and_confined(prefix):
    unit = prefix / "lib/systemd/system/rasterd.service"
    assert "rasterd.service" not in run("systemd-analyze", "verify", "--man=no", unit)
    run("systemd-analyze", "security", "--offline=yes", "--threshold=15", unit)


def test_the_package_holds_the_program_and_names_its_needs(tmp_path):
    run("dpkg-deb", "--raw-extract", package("rasterd"), tmp_path / "deb")
    assert {"usr/bin/rasterd", "usr/bin/rasterd-convert", "usr/share/man/man1/rasterd.1.gz",
            "usr/share/thumbnailers/rasterd.thumbnailer", "usr/share/mime/packages/rasterd.xml"} < files_in(
                tmp_path / "deb")
    [unit] = tmp_path.rglob("rasterd.service")
    assert "\nExecStart=/usr/bin/rasterd\n" in unit.read_text()
    assert (tmp_path / "deb/DEBIAN/conffiles").read_text() == "/etc/default/rasterd\n"
    needs = run("dpkg-deb", "--field", package("rasterd"), "Depends")
    assert "libmicrohttpd" in needs and "libassimp" in needs
    version = run("dpkg-deb", "--field", package("rasterd"), "Version")
    assert run(tmp_path / "deb/usr/bin/rasterd", "--version") == f"rasterd {version}"


def test_lintian_finds_nothing():
    run("lintian", "--fail-on", "error,warning", *map(package, ["rasterd", "librasterd0", "librasterd-dev"]))


def run_in_root(root, *command):
    """Runs a command that sees only the files under `root`, and returns its exit status and output."""
    isolation = ["unshare", *([] if os.geteuid() == 0 else ["--map-root-user"]), f"--root={root}", "--wd=/"]
    process = subprocess.run([*isolation, *command], env={"PATH": "/usr/bin", "LD_BIND_NOW": "1"}, capture_output=True,
                             text=True, check=False)
    return process.returncode, process.stdout + process.stderr


def make_oversized_draco_model():
    """Its Draco stream declares 2^28 faces. Rejecting it throws a C++ exception through the system's libdraco."""
    stream = b"DRACO\2\2\1\1\0\0\0" + b"\x80\x80\x80\x40" + b"\x80\x80\x80\x80\1\0" * 2 + bytes(64)
    draco = {"KHR_draco_mesh_compression": {"bufferView": 0, "attributes": {"POSITION": 7}}}
    return json.dumps({
        "asset": {"version": "2.0"}, "scenes": [{"nodes": [0]}], "nodes": [{"mesh": 0}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}, "extensions": draco}]}],
        "accessors": [{"componentType": 5126, "type": "VEC3", "count": 3}],
        "bufferViews": [{"buffer": 0, "byteLength": len(stream)}],
        "buffers": [{"byteLength": len(stream), "uri": f"data:;base64,{base64.b64encode(stream).decode()}"}]})


def check_programs_run(root):
    (root / "model.dae").write_text(COLLADA_MODEL)
    (root / "draco.gltf").write_text(make_oversized_draco_model())
    render = ["/usr/bin/rasterd", "render", "--converter=/usr/bin/rasterd-convert", "width=32"]
    status, output = run_in_root(root, *render, "model.dae", "-o", "model.png")
    assert status == 0, output
    assert Image.open(root / "model.png").size == (32, 32)
    status, output = run_in_root(root, *render, "draco.gltf", "-o", "draco.png")
    assert status == 1 and "--max-inflated" in output, output


def test_the_packages_run_in_a_root_with_only_their_dependencies(tmp_path):
    root, packages = tmp_path / "root", [package("rasterd"), package("librasterd0"), package("librasterd-dev")]
    dependencies = ",".join(run("dpkg-deb", "--field", path, "Depends") for path in packages[:2])
    names = {dependency.split()[0] for dependency in dependencies.split(",")}
    run("scripts/unpack-packages", root, run("dpkg", "--print-architecture").strip(), *names)
    for path in packages:
        run("dpkg-deb", "--extract", path, root)
    check_programs_run(root)

    [library] = root.glob("usr/lib/*/librasterd.so")
    shutil.copy(root / "usr/include/rasterd.h", tmp_path)
    run("cc", f"-I{tmp_path}", "library/example.c", library, "-o", root / "example")
    status, output = run_in_root(root, "/example", "model.dae", "library.png")
    assert status == 0, output


def test_the_files_of_the_container_image_run_alone(tmp_path):
    for program in ("rasterd", "rasterd-convert"):
        run("docker/collect-runtime", f"build/{program}", tmp_path)
    check_programs_run(tmp_path)


@pytest.mark.parametrize("path", ["rasterd", "rasterd-convert", "librasterd.so.0"])
def test_no_binary_names_a_directory_of_the_build_machine(path):
    assert not re.search("RPATH|RUNPATH", run("readelf", "--dynamic", f"build/{path}"))


def test_an_old_compiler_stops_make_with_one_line(tmp_path):
    compiler = tmp_path / "old-cc"
    compiler.write_text("#!/bin/sh\necho 12.2.0\n")
    compiler.chmod(0o755)
    process = subprocess.run(["make", "--no-print-directory", f"CC={compiler}"], cwd=ROOT, capture_output=True,
                             env={"PATH": os.environ["PATH"]}, text=True, check=False)
    [line] = (process.stdout + process.stderr).splitlines()
    assert process.returncode != 0 and "GCC 16" in line and "12.2.0" in line
