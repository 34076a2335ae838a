"""File names, URLs and content encodings as real clients and origins send them."""

import gzip
import hashlib
import io
import json
from urllib.parse import quote

import pytest
from harness import multipart
from jobs import result, submit
from mock_server import MockHandler, run_mock_server
from PIL import Image
from workloads import stl

GZIP = {"Content-Encoding": "gzip"}


def build_scene(model):
    return {"output": {"width": 32}, "objects": [{"model": model}]}


def build_form(model_name):
    return multipart({"scene": json.dumps(build_scene(model_name)).encode(), "part.stl": stl()})


@pytest.mark.parametrize("name, parameters", [
    ("pièce (1).stl", f'name="file"; filename="{quote("pièce (1).stl")}"'),
    ('5" bolt.stl', 'name="file"; filename="5%22 bolt.stl"'),
    ("é.stl", "name=file; filename=\"=?utf-8?B?w6kuc3Rs?=\"; filename*=utf-8''%C3%A9.stl"),
    ("part", 'name="part"; filename="blob"'),
    ("part", 'name="part"; filename="upload"'),
    ("a%20b.stl", 'name="file"; filename="a%20b.stl"')])
def test_a_scene_finds_a_part_by_the_name_that_the_user_gave(server, name, parameters):
    form = build_form(name).replace(b'name="file"; filename="part.stl"', parameters.encode())
    assert server.render(form).ok().body == server.render(stl(), width=32).body


def test_a_gzipped_form_is_rendered_stored_and_queued(server):
    form, expected = build_form("part.stl"), server.render(stl(), width=32).ok().body
    for body in [gzip.compress(form), gzip.compress(form[:9]) + gzip.compress(form[9:])]:
        assert server.request("POST", "/v1/render", body, GZIP).ok().body == expected
    assert result(server, submit(server, gzip.compress(form))) == expected
    assert server.upload(gzip.compress(multipart({"part.stl": stl()}))) == hashlib.sha256(stl()).hexdigest()


def test_a_gzipped_form_is_bounded_and_verified(start_server):
    server = start_server("--max-inflated", 1)
    assert "--max-inflated" in server.render(gzip.compress(multipart({"a": bytes(1 << 20)}))).problem(422)["detail"]
    assert "gzip is damaged" in server.render(gzip.compress(build_form("part.stl"))[:-9]).problem(422)["detail"]


class OriginHandler(MockHandler):
    def do_GET(self):
        self.respond(*self.server.responses.get(self.path, [404]))


@pytest.fixture
def origin():
    with run_mock_server(OriginHandler, responses={}) as mock:
        yield mock


def test_an_allowed_url_is_encoded_as_a_browser_would(start_server, origin):
    server = start_server("--allow-url", f"{origin.url}/my models/", env={"no_proxy": "*"})
    origin.responses["/my%20models/pi%C3%A8ce%20%7B1%7D.stl?v=a%20b"] = (200, stl())
    for directory in ["my models", "my%20models"]:
        scene = build_scene(f"{origin.url}/{directory}/pièce {{1}}.stl?v=a b")
        assert server.render(scene).ok().body == server.render(stl(), width=32).body
    for path in ["/my models 2/a.stl", "/my models/a b/../../private", "/my models/.. /private"]:
        server.render(build_scene(origin.url + path)).problem(403)


def test_fetched_files_may_be_gzipped(start_server, origin):
    server = start_server("--allow-url", origin.url, "--max-inflated", 1, env={"no_proxy": "*"})
    png = io.BytesIO()
    Image.radial_gradient("L").resize((32, 16)).save(png, "PNG")
    for name, content in {"model": stl(), "image": png.getvalue(), "bomb": bytes(2 << 20)}.items():
        origin.responses[f"/plain/{name}"] = (200, content)
        origin.responses[f"/gzip/{name}"] = (200, gzip.compress(content), GZIP)

    def render(directory, image_name):
        image = {"source": f"{origin.url}/{directory}/{image_name}"}
        objects = [{"model": f"{origin.url}/{directory}/model"}, {"shape": "box", "material": {"color_texture": image}}]
        return server.render({"output": {"width": 32}, "environment": image, "objects": objects})

    assert render("gzip", "image").ok().body == render("plain", "image").ok().body
    assert "--max-inflated" in render("gzip", "bomb").problem(422)["detail"]
    origin.responses["/gzip/brotli"] = (200, b"\x0b\x00\x80a\x03", {"Content-Encoding": "br"})
    assert "Content-Encoding: br" in render("gzip", "brotli").problem(415)["detail"]
