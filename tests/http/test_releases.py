"""What each release stored and documented still works. tests/releases/record.py describes the fixtures."""

import hashlib
import io
import json
import shutil
import zipfile

import pytest
from engines import Redis
from harness import ROOT, SANITIZED
from jobs import result
from PIL import Image

ARCHIVES = sorted((ROOT / "tests/releases").glob("*.tar.gz"))


@pytest.fixture(params=ARCHIVES, ids=lambda archive: archive.name.removesuffix(".tar.gz"))
def release(request, tmp_path):
    shutil.unpack_archive(request.param, tmp_path)
    return tmp_path


def check_stored_data(server, directory):
    manifest = json.loads((directory / "manifest.json").read_text())
    assert server.get(f"/v1/assets/{manifest['asset']}").ok().json()["triangles"] == 20
    assert [(asset["id"], asset["ttl"]) for asset in server.get("/v1/assets").json()["assets"]] == [
        (manifest["asset"], None)]
    for job in manifest["results"]:
        response = server.get(f"{job['path']}/result").ok()
        assert hashlib.sha256(response.body).hexdigest() == job["sha256"]
        assert {name: response.headers[name] for name in job["headers"]} == job["headers"]
        assert server.get(f"{job['path']}/result", {"Range": "bytes=100-"}).body == response.body[100:]

    job = manifest["unfinished"]
    archive = zipfile.ZipFile(io.BytesIO(result(server, job["path"])))
    expected = zipfile.ZipFile(io.BytesIO(server.render(job["scene"], **job["options"]).ok().body))
    assert archive.testzip() is None and archive.namelist() == expected.namelist()
    assert len(json.loads(archive.read("cameras.json"))) == job["options"]["views"]
    for name in archive.namelist()[:-1]:
        assert Image.open(archive.open(name)).tobytes() == Image.open(expected.open(name)).tobytes(), name


def test_a_data_directory_opens_whole(release, start_server):
    for _ in range(2):  # the second start sees whatever the first one migrated
        server = start_server("--data-dir", release / "directory/data")
        check_stored_data(server, release / "directory")
        server.stop()


def test_redis_and_s3_open_whole(release, start_server, s3, request):
    objects, prefix = release / "replicated/objects", f"release-{request.node.callspec.id}"
    for path in objects.glob("*/*/*"):
        s3.file("PUT", f"{prefix}/{path.relative_to(objects)}", path.read_bytes())
    redis = Redis(release / "replicated/redis")
    request.addfinalizer(redis.kill)
    for _ in range(2):
        server = start_server("--redis-url", redis.url, "--s3-url", f"{s3.endpoint}/shop/{prefix}", "--job-lease", 1,
                              env=s3.env)
        check_stored_data(server, release / "replicated")
        server.stop()


def test_every_example_scene_renders(release, start_server):
    server = start_server("--timeout", 600)
    scenes = sorted(release.glob("examples/*.json"))
    assert len(scenes) >= 43
    for scene in scenes:
        options = {"width": 96, "height": 96} if SANITIZED and scene.stem == "cornell-box" else {}
        response = server.render(scene.read_bytes(), **options)
        assert response.status == 200 and "Rasterd-Warnings" not in response.headers, (scene.name, response.body[:300])
        assert len(set(response.image().convert("RGBA").getdata())) > 1, scene.name
