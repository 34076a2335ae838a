"""Tenants cannot read, delete or detect each other's data."""

import hashlib
import hmac
import json
import subprocess

import pytest
from harness import BINARY
from jobs import reaches, result, submit
from workloads import ENDLESS, SMALL, stl

TENANTS = {
    "north": {"keys": ["north-1", "north-2"], "signing_keys": ["north-signing"], "max_store": 1, "max_jobs": 1,
              "max_pixels": 10000, "max_body": 1},
    "south": {"keys": ["south-1"], "signing_keys": ["south-signing"]},
    "monitor": {"keys": ["monitor-1"], "read_all_metrics": True},
}


@pytest.fixture
def flags(tmp_path):
    (tmp_path / "tenants.json").write_text(json.dumps(TENANTS))
    return ["--tenants", tmp_path / "tenants.json", "--api-key", "default-1", "--signing-key", "default-signing"]


@pytest.fixture(params=["directory", "replicated"])
def tenant_server(request, start_server, flags, tmp_path):
    if request.param == "directory":
        return start_server(*flags)
    s3, redis = request.getfixturevalue("s3"), request.getfixturevalue("redis")
    return start_server(*flags, "--redis-url", redis.url, "--s3-url", f"{s3.endpoint}/shop/{tmp_path.name}", env=s3.env)


def sign(target, key):
    return f"{target}&signature={hmac.new(key.encode(), target.encode(), hashlib.sha256).hexdigest()}"


def probe(client, asset, job, etag):
    """Returns the status and body of every request that names the asset or the job."""
    requests = [(method, f"/v1/assets/{asset}") for method in ("GET", "HEAD", "DELETE")]
    requests += [(method, job + suffix) for method in ("GET", "DELETE") for suffix in ("", "/result")]
    requests += [("POST", f"/v1/assets/{asset}/keep"), ("GET", f"{job}/events"), ("GET", "/v1/assets"),
                 ("GET", f"/v1/render?model={asset}&width=16"), ("POST", f"/v1/jobs?model={asset}")]
    responses = [client.request(method, target, None, {"If-None-Match": etag}) for method, target in requests]
    return [(response.status, response.body) for response in responses]


def test_another_tenants_data_looks_as_if_it_did_not_exist(tenant_server, start_server):
    north = tenant_server.with_key("north-1")
    asset = north.upload(stl())
    job = submit(north, b"", model=asset, width=16)
    image = north.get(f"/v1/render?model={asset}&width=16").ok()
    assert result(tenant_server.with_key("north-2"), job) == image.body
    expected = probe(start_server(), asset, job, image.headers["ETag"])
    for key in ("south-1", "default-1"):
        assert probe(tenant_server.with_key(key), asset, job, image.headers["ETag"]) == expected
    assert result(north, job) == north.get(f"/v1/render?model={asset}&width=16").body


def test_identical_uploads_are_separate(tenant_server):
    north, south = tenant_server.with_key("north-1"), tenant_server.with_key("south-1")
    asset = north.upload(stl())
    north.render(stl(), width=16).ok()
    hit_count = tenant_server.metric("cache_hits_total")
    assert south.upload(stl(), ttl=500) == asset
    assert tenant_server.metric("cache_hits_total") == hit_count
    assert [[bool(entry["ttl"]) for entry in client.get("/v1/assets").json()["assets"]]
            for client in (north, south)] == [[False], [True]]
    assert south.request("DELETE", f"/v1/assets/{asset}").status == 204
    north.get(f"/v1/assets/{asset}").ok()


def test_each_tenant_has_its_own_limits(tenant_server):
    north, south = tenant_server.with_key("north-1"), tenant_server.with_key("south-1")
    north.upload(stl(15000))
    north.post("/v1/assets", stl(15000, seed=1)).problem(507)
    north.post("/v1/assets", stl(30000)).problem(413)
    north.render(SMALL, width=101).problem(422)
    reaches(north, submit(north, {**ENDLESS, "render": {"method": "path-trace", "samples": 4096, "noise": 1e-9}},
                          width=100), "running")
    north.post("/v1/jobs", SMALL).problem(503)
    south.upload(stl(30000))
    result(south, submit(south, SMALL, width=101))


def test_a_signature_opens_only_its_own_tenant(start_server, flags):
    server = start_server(*flags)
    target = f"/v1/render?width=16&model={server.with_key('north-1').upload(stl())}"
    server.get(sign(f"{target}&tenant=north", "north-signing")).ok()
    server.get(sign(f"{target}&tenant=south", "south-signing")).problem(422)
    server.get(sign(target, "default-signing")).problem(422)
    wrong = [sign(f"{target}&tenant=north", "south-signing"), sign(f"{target}&tenant=north", "default-signing"),
             sign(target, "north-signing"), sign(f"{target}&tenant=nowhere", "north-signing"),
             sign(f"{target}&tenant=monitor", "decoy"), sign(f"{target}&tenant=south&tenant=north", "south-signing")]
    assert len({server.get(url).problem(403)["detail"] for url in wrong}) == 1
    server.with_key("south-1").get(f"{target}&tenant=north").problem(403)
    server.get(f"{target}&tenant=north").problem(401)


def test_the_default_tenant_owns_what_was_stored_before(start_server, flags):
    before = start_server()
    asset, job = before.upload(stl()), submit(before, SMALL)
    expected = result(before, job)
    server = start_server(*flags, "--data-dir", before.data_dir)
    assert result(server.with_key("default-1"), job) == expected
    server.with_key("default-1").get(f"/v1/assets/{asset}").ok()
    start_server(*flags[:2], "--data-dir", before.data_dir).get(f"/v1/assets/{asset}").problem(401)


def test_a_tenant_sees_only_its_own_metrics(start_server, flags):
    server = start_server(*flags)
    north = server.with_key("north-1")
    north.upload(stl())
    for client in (north, server.with_key("monitor-1")):
        assert client.metric('tenant_asset_bytes{tenant="north"}') == 4096
        assert client.metric('tenant_requests_total{tenant="north",status="200"}') == 1
        assert client.metric('tenant_worker_seconds_total{tenant="north"}') > 0
    for client in (server, server.with_key("south-1"), server.with_key("default-1"), server.with_key("guess")):
        assert b"north" not in client.get("/metrics").ok().body


@pytest.mark.parametrize("text, cause", [
    ("", "--tenants"), ("{}", "1 to 4096 tenants"), ('[{"keys": ["secret"]}]', "JSON object"),
    ('{"a": {"keys": ["secret"],}}', "line 1"), ('{"a": {}}', '"keys"'), ('{"a": {"keys": "secret"}}', "array"),
    ('{"a": {"keys": [""]}}', "non-empty"), ('{"../a": {"keys": ["secret"]}}', "a-z"),
    ('{"default": {"keys": ["secret"]}}', "reserved"), ('{"a": {"keys": ["x"]}, "a": {"keys": ["y"]}}', "twice"),
    ('{"a": {"keys": ["secret"]}, "b": {"signing_keys": ["secret"]}}', "in common"),
    ('{"a": {"keys": ["secret"], "max-store": 1}}', '"max_store"'),
    ('{"a": {"keys": ["secret"], "max_store": -1}}', "from 0"), ('{"a": {"keys": ["secret"], "port": 1}}', "unknown"),
])
def test_a_bad_file_names_the_cause_and_no_key(tmp_path, text, cause):
    (tmp_path / "tenants.json").write_text(text)
    process = subprocess.run([BINARY, "--port=0", "--data-dir", tmp_path, "--tenants", tmp_path / "tenants.json"],
                             capture_output=True, text=True, timeout=60, check=False)
    [line] = process.stderr.splitlines()
    assert process.returncode != 0 and cause in line and "secret" not in line
