"""Requests as browsers, CDNs and reverse proxies pass them on."""

import hashlib
import hmac
import itertools
import random
import re
import subprocess
from urllib.parse import quote, quote_plus

import pytest
from engines import ask_http
from harness import BINARY
from jobs import result, submit
from workloads import SMALL, receive, stl

# How the usual libraries encode a value: RFC 3986, Python's urlencode, encodeURIComponent, URLSearchParams, encodeURI.
ENCODERS = [
    lambda text: quote(text, safe=""),
    quote_plus,
    lambda text: quote(text, safe="!*'()"),
    lambda text: quote_plus(text, safe="*").replace("~", "%7E"),
    lambda text: quote(text, safe="!*'(),;/?:@=$"),
    lambda text: re.sub("%..", lambda escape: escape[0].lower(), quote(text, safe="")),
]


def get_signature(target):
    return hmac.new(b"signing", target.encode(), hashlib.sha256).hexdigest()


def exchange(server, request):
    with server.connect() as connection:
        connection.sendall(request.encode())
        return receive(connection)


@pytest.fixture
def signed_server(start_server):
    server = start_server("--signing-key", "signing", "--api-key", "key")
    server.target = f"/v1/render?model={server.with_key('key').upload(stl())}&width=8"
    return server


def test_a_signature_survives_any_usual_reencoding(signed_server):
    generator = random.Random(5)
    values = ["a,b~c d", "(1, 2)*é", *("".join(generator.choices("az09-_.~,:/ +&=%#é*(", k=6)) for _ in range(6))]
    for value, (signer, cdn) in itertools.product(values, itertools.product(ENCODERS, repeat=2)):
        prefix = f"{signed_server.target}&v="
        url = f"{prefix}{cdn(value)}&signature={get_signature(prefix + signer(value))}"
        assert ask_http(signed_server.port, "GET", url).status == 200, (url, signer(value))


@pytest.mark.parametrize("signed, sent", [
    ("v=a%26width%3D9", "v=a&width=9"), ("v=a&width=9", "v=a%26width%3D9"), ("v=a%2Bb", "v=a+b"),
    ("v=a+b", "v=a%2Bb"), ("v=%252C", "v=%2C"), ("v=%2C", "v=%252C"), ("v=a=b", "v%3Da=b"),
    ("width=9&width=10", "width=10&width=9"), ("v=1", "v=2"), ("v=1", "v=1&v=1"), ("v=a", "v=A"),
])
def test_a_signature_does_not_survive_a_change_of_meaning(signed_server, signed, sent):
    prefix = f"{signed_server.target}&"
    signed_server.get(f"{prefix}{signed}&signature={get_signature(prefix + signed)}").ok()
    signed_server.get(f"{prefix}{sent}&signature={get_signature(prefix + signed)}").problem(403)


def test_v_is_ignored(server):
    assert server.render(SMALL, v="2").ok().body == server.render(SMALL).body


def test_a_base_path_is_in_links_and_signatures(start_server):
    server = start_server("--base-path", "/3d/render/", "--signing-key", "signing", "--api-key", "key")
    client = server.with_key("key")
    assert client.post("/v1/jobs", SMALL).headers["Location"].startswith("/3d/render/v1/jobs/")
    target = f"/v1/render?model={client.upload(stl())}&width=8"
    for prefix in ("", "/3d/render"):  # whether or not the proxy strips it
        for signed, status in [(f"/3d/render{target}", 200), (target, 403)]:
            assert ask_http(server.port, "GET", f"{prefix}{target}&signature={get_signature(signed)}").status == status
        assert ask_http(server.port, "GET", f"{prefix}/v1/assets").status == 401
        assert ask_http(server.port, "GET", f"{prefix}/").status == 200
    assert ask_http(server.port, "GET", "/3d/render").headers["Location"] == "/3d/render/"
    assert ask_http(server.port, "GET", "/3d/renderer/healthz").status == 404


@pytest.mark.parametrize("flag", ["--base-path=render", "--base-path=/v1", "--base-path=/a b", "--base-path=//a",
                                  "--trusted-proxy=10.0.0.0/33", "--trusted-proxy=proxy", "--trusted-proxy=::1/"])
def test_a_bad_proxy_flag_is_named(tmp_path, flag):
    process = subprocess.run([BINARY, "--port=0", "--data-dir", tmp_path, flag], capture_output=True, text=True,
                             timeout=60, check=False)
    assert process.returncode != 0 and f"{flag.partition('=')[0]} takes" in process.stderr


def test_content_length_without_a_body_is_that_of_the_full_response(server):
    asset, job = server.upload(stl()), submit(server, SMALL)
    result(server, job)
    for target in (f"/v1/render?model={asset}&width=16", f"{job}/result", "/", f"/v1/assets/{asset}"):
        full = server.get(target).ok()
        responses = [server.request("HEAD", target)]
        if "ETag" in full.headers:
            responses += [server.get(target, {"If-None-Match": tag}) for tag in (full.headers["ETag"], "*")]
        assert [response.status for response in responses] == [200, 304, 304][:len(responses)]
        assert {response.headers["Content-Length"] for response in responses} <= {None, str(len(full.body))}


def test_a_connection_is_reused_after_a_304(server):
    target = f"/v1/render?model={server.upload(stl())}&width=16"
    request = f"GET {target} HTTP/1.1\r\nHost: localhost\r\nIf-None-Match: {server.get(target).headers['ETag']}\r\n"
    with server.connect() as connection:
        connection.sendall(f"{request}\r\n{request}Connection: close\r\n\r\n".encode())
        parts = connection.makefile("rb").read().split(b"\r\n\r\n")
    assert [part[:12] for part in parts] == [b"HTTP/1.1 304", b"HTTP/1.1 304", b""]


def test_a_jobs_result_takes_conditional_requests(server):
    job = submit(server, SMALL)
    result(server, job)
    target = f"{job}/result"
    etag = server.get(target).headers["ETag"]
    for headers, status in [({"If-None-Match": f'"a", W/{etag}'}, 304), ({"If-None-Match": '"a"'}, 200),
                            ({"If-Match": etag}, 200), ({"If-Match": '"a"'}, 412), ({"If-Match": f"W/{etag}"}, 412),
                            ({"If-None-Match": etag, "Range": "bytes=0-1"}, 304)]:
        assert server.get(target, headers).status == status, headers
    server.request("DELETE", target)
    server.get(target, {"If-None-Match": etag}).problem(404)


def test_a_wildcard_does_not_hide_an_invalid_request(server):
    asset = server.upload(stl())
    for query in (f"model={asset}&width=0", f"model={asset}&wdith=8", "model=nothing"):
        server.get(f"/v1/render?{query}", {"If-None-Match": "*"}).problem(422)


def test_an_absolute_form_target_names_the_host(server, signed_server):
    for target in ("http://localhost/healthz", "HTTP://127.0.0.1:80/healthz?v=1", "http://localhost"):
        exchange(server, f"GET {target} HTTP/1.1\r\nHost: ignored.example\r\n\r\n").ok()
    exchange(server, "GET http://site.example/healthz HTTP/1.1\r\nHost: localhost\r\n\r\n").problem(403)
    exchange(server, "GET http://user@localhost/healthz HTTP/1.1\r\nHost: localhost\r\n\r\n").problem(400)
    url = f"https://shop.example{signed_server.target}"
    exchange(signed_server, f"GET {url} HTTP/1.1\r\nHost: shop.example\r\n\r\n").problem(401)
    url += f"&signature={get_signature(signed_server.target)}"
    exchange(signed_server, f"GET {url} HTTP/1.1\r\nHost: shop.example\r\n\r\n").ok()


@pytest.mark.parametrize("size, statuses", [
    *((size, {200}) for size in (16000, 24000, 32000)), *((size, {200, 431}) for size in range(33000, 75000, 4000))])
def test_a_large_cookie_gets_a_response(server, size, statuses):
    for cookie in (f"a={'b' * size}", "; ".join([f"a={'b' * 996}"] * (size // 1000))):
        response = exchange(server, f"GET /healthz HTTP/1.1\r\nHost: localhost\r\nCookie: {cookie}\r\n\r\n")
        assert response.status in statuses
