"""Runs the manual's shell and Python blocks, as they stand in the Markdown, and looks at what they make."""

import html
import io
import json
import os
import re
import zipfile
from contextlib import ExitStack
from unittest import mock

import numpy as np
import pytest
from balancer import Balancer
from gallery import ENTRY, draw, for_display
from harness import BINARY, ROOT, Server
from pages import PAGES, Reader, blocks
from PIL import Image
from samples import CHAIR, PART

# Pages whose commands are about the machine and not about a picture.
NOT_RUN = {
    "deployment.md": "they start servers and containers; test_program.py and `make image` try those",
    "replicas.md": "they need a cluster or an engine; test_replicas.py and `make lint-deployment` try those",
    "performance.md": "they are `make bench`",
    "costs.md": "they are `make bench`",
    "architecture.md": "they build and check the tree",
    "install.md": "they install into the system",
    "library.md": "they need the installed library",
    "client.md": "they need npm and a browser",
    "playground.md": "they need a browser",
}
RECIPES = ROOT / "docs/recipes"
FORMATS = {".png": "PNG", ".apng": "PNG", ".jpg": "JPEG", ".webp": "WEBP"}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    shared = Server(tmp_path_factory.mktemp("server"))
    yield shared
    shared.stop()


@pytest.fixture
def reader(server, tmp_path):
    return Reader(tmp_path, server.port)


def commands(page):
    return [block for block in blocks(page, "sh", "python") if not block.excuse]


def assert_shows_something(file, suffix):
    if suffix == ".zip":
        with zipfile.ZipFile(file) as archive:
            name = archive.namelist()[0]
            assert_shows_something(io.BytesIO(archive.read(name)), name[-4:])
    elif suffix == ".npy":
        assert np.load(file).std() > 0
    else:
        picture = Image.open(file)
        assert picture.format == FORMATS[suffix] and np.asarray(picture.convert("RGB")).std((0, 1)).max() > 5


def follow(reader, page):
    """Runs a page. Each file that a block makes must be what its name says, and not blank."""
    def written():
        return {(path, path.stat().st_mtime_ns) for path in reader.folder.rglob("*")
                if path.suffix in {*FORMATS, ".zip", ".npy"}}

    for block in commands(page):
        before = written()
        reader.run(block)
        made = written() - before
        assert len(made) >= block.code.count(" -o "), block.code
        for path, _ in made:
            assert_shows_something(path, path.suffix)


def pixels(path):
    return np.asarray(Image.open(path).convert("RGBA")).astype(int)


def is_red(picture):
    return (picture[..., 3] == 255) & (picture[..., 0] > 2 * picture[..., 1])


def distance_to_chair(points):
    """From the surface of the nearest of its boxes."""
    return np.min([abs(np.maximum(low - points, points - high).max(1)) for low, high in np.array(CHAIR)], 0)


REFERENCE = [page for page in PAGES if page.parent == ROOT / "docs" and commands(page)]


@pytest.mark.parametrize("page", REFERENCE, ids=lambda page: page.name)
def test_a_reference_page(reader, page):
    if page.name in NOT_RUN:
        pytest.skip(f"the commands of {page.name}: {NOT_RUN[page.name]}")
    reader.variables["KEY"] = "a signing key"
    follow(reader, page)


def test_the_answer_that_the_page_on_queries_shows(reader):
    page = ROOT / "docs/queries.md"
    reader.run(commands(page)[0])
    answer = json.loads(reader.output, parse_float=lambda text: round(float(text), 4))
    assert answer == json.loads(blocks(page, "json")[0].code)


def test_the_readme(reader):
    follow(reader, ROOT / "README.md")
    assert Image.open(reader.folder / "chair.png").size == (1024, 1024)
    assert Image.open(reader.folder / "turntable.png").n_frames == 36
    assert Image.open(reader.folder / "part.png").size == (512, 512)


def test_the_gallery_can_be_drawn_again(capfd):
    entries = ENTRY.findall((ROOT / "docs/techniques.md").read_text())
    assert len(entries) == len(list(ROOT.glob("docs/gallery/*")))
    for name, options, scene in entries:
        size = [] if "viewport" in scene else ["width=32", "height=24"]
        picture = for_display(draw(BINARY, ROOT / "docs" / scene, [*options.split(), *size]))
        assert np.asarray(picture).std((0, 1)).max() > 5 and capfd.readouterr().err == "", name


def test_each_recipe_has_a_test():
    assert [page.name for page in RECIPES.iterdir() if f"test_{page.stem.replace('-', '_')}" not in globals()] == []


def test_shop(tmp_path):
    reader = Reader(tmp_path, 0)
    make_keys, *rest = commands(RECIPES / "shop.md")
    reader.run(make_keys)
    with ExitStack() as stack:
        replicas = []
        for name in "abc":
            replicas.append(Server(tmp_path / name, ["--data-dir", tmp_path / "shared"], reader.variables))
            stack.callback(replicas[-1].stop)
        balancer = stack.enter_context(Balancer(tmp_path, replicas))
        reader.port = balancer.port
        for block in rest:
            reader.run(block)

        page = html.unescape((tmp_path / "product.html").read_text())
        urls = re.findall(rf'src(?:set)?="{balancer.url}([^" ]+)', page)
        responses = [balancer.get(url, {"Accept": "image/webp,*/*"}) for url in urls]
        assert [(each.image().format, each.image().size) for each in responses] == [
            ("WEBP", (128, 128)), ("WEBP", (256, 256)), ("JPEG", (24 * 400, 400))]
        assert len({view.tobytes() for view in np.hsplit(np.asarray(responses[2].image()), 24)}) == 24
        assert all("public" in each.headers["Cache-Control"] for each in responses)
        balancer.get(urls[0].replace("width=128", "width=4096")).problem(403)
        balancer.get(urls[0].split("&signature")[0]).problem(401)

        key = {"Authorization": f"Bearer {reader.variables['RASTERD_API_KEY']}"}
        sky = balancer.request("POST", "/v1/assets", (tmp_path / "sky.hdr").read_bytes(), key).json()["id"]
        additions = re.findall(r"^\|[^|]+\| `([^`]+)`", (RECIPES / "shop.md").read_text(), re.M)
        with mock.patch.dict(os.environ, reader.variables):
            urls = [eval(f"picture(model, width=32, {more})", {**reader.names, "ID": sky}) for more in ["", *additions]]
        assert len({balancer.get(html.unescape(url).removeprefix(balancer.url)).ok().body for url in urls}) == 4


def test_print_preview(reader):
    page = RECIPES / "print-preview.md"
    follow(reader, page)
    measures = json.loads((reader.folder / "part.json").read_text())
    assert measures == json.loads(blocks(page, "json")[0].code)
    assert (measures["size"], measures["volume"]) == (list(PART), np.prod(PART))

    drawn = pixels(reader.folder / "drawing.png")[..., :3].min(2) < 250
    front, right = drawn[:400, :400], drawn[:400, 400:]
    sizes = [front.any(0).sum(), right.any(0).sum(), front.any(1).sum()]
    assert np.allclose(sizes, np.array(PART) * 400 / (1.8 * max(PART)), atol=4)
    assert is_red(pixels(reader.folder / "halfway.png")).mean() > 0.05


def test_training_set(reader):
    follow(reader, RECIPES / "training-set.md")
    found = reader.names
    assert len(found["cameras"]) == 500 and found["color"].shape == (120, 160, 4) and found["chair"].any()
    for view in 0, 250, 499:
        points, ids = found["lift"](view)
        assert distance_to_chair(points[:3, ids == 1].T).max() < 1e-4
        assert np.allclose(np.linalg.norm(points[:3, ids == 2].T - [0.6, 0.15, 0.3], axis=1), 0.15, atol=0.01)
    assert found["compare"](250, 271)[0] < 0.01
    found["cameras"][271]["intrinsics"]["cy"] += 0.5
    assert found["compare"](250, 271)[0] > 0.2, "the recipe's check must notice half a pixel"

    with zipfile.ZipFile(reader.folder / "set.zip") as found["data"]:
        found["cameras"] = json.load(found["data"].open("cameras.json"))
        points, ids = map(np.hstack, zip(*map(found["lift"], range(0, 500, 10))))
    for number, x in enumerate([-1.2, 0, 1.2], 1):
        low, high = points[:3, ids == number].min(1), points[:3, ids == number].max(1)
        assert np.allclose([low[1], max(high - low), *(low + high)[::2] / 2], [0, 1, x, 0], atol=0.02)


def test_folder(reader):
    page = RECIPES / "folder.md"
    follow(reader, page)
    thumbnails = {path.stem: pixels(path) for path in reader.folder.glob("thumbnails/**/*.webp")}
    assert set(thumbnails) == {"chair", "fox", "sign.gltf", "sign.dae", "lamp", "part", "scan", "PART"}
    for name in "lamp", "sign.gltf", "sign.dae":
        assert is_red(thumbnails[name]).mean() > 0.1, f"{name} must wear wood.png"

    times = {path: path.stat().st_mtime_ns for path in reader.folder.glob("models/**/*.png") if path.stem != "wood"}
    assert len(times) == 8
    (reader.folder / "models/fox.glb").touch()
    reader.shell(f"exec 2>log; {commands(page)[-1].code}")
    assert "7 of 8 inputs are up to date" in (reader.folder / "log").read_text()
    assert [path.name for path, time in times.items() if path.stat().st_mtime_ns != time] == ["fox.png"]


def test_moving(reader):
    follow(reader, RECIPES / "moving.md")
    color, depth, pose, yfov = (reader.names[name] for name in ("color", "depth", "pose", "yfov"))
    assert (color.shape, color.dtype, depth.dtype) == ((480, 640, 3), np.uint8, np.float32)
    # As OpenGL has a camera: x to the right, y up, and looking along -z.
    rows, columns = np.nonzero(depth)
    z, focal = depth[rows, columns], 240 / np.tan(yfov / 2)
    points = pose @ [(columns - 319.5) / focal * z, (239.5 - rows) / focal * z, -z, np.ones_like(z)]
    assert len(z) > 5000 and distance_to_chair(points[:3].T).max() < 1e-4


@pytest.mark.parametrize("name", ["moving.md", "folder.md"])
def test_the_options_in_a_recipes_tables(reader, name):
    cells = re.findall(r"^\|[^|]+\| `((?:[\w.]+=|--)[^`]+)` \|", (RECIPES / name).read_text(), re.M)
    assert cells
    for options in cells:
        reader.shell(f"rasterd render chair.glb -o - width=32 {options} >out")
