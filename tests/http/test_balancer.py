"""What docker/nginx.conf passes on, and the errors of its own."""

import json

import pytest
from balancer import Balancer
from engines import ask_http, free_ports
from harness import Client
from mock_server import MockHandler, run_mock_server

ORIGIN = {"Origin": "https://shop.example"}


class EchoHandler(MockHandler):
    def do_GET(self):
        self.respond(200, json.dumps({"target": self.path, **self.headers}).encode(), {"Cache-Control": "max-age=60"})


@pytest.fixture
def echo(tmp_path):
    """Sends a request through nginx, and returns the target and headers that arrive."""
    with run_mock_server(EchoHandler) as upstream, Balancer(tmp_path, [Client(upstream.server_port)] * 3) as balancer:

        def send(target, headers):
            return ask_http(balancer.port, "GET", target, headers=headers).ok().json()

        yield send


def test_long_urls_and_cookies_pass(echo):
    target, cookie = "/v1/render?v=" + "u" * 63000, "a=" + "c" * 63000
    assert echo(target, {})["target"] == target
    assert echo("/", {"Cookie": cookie})["Cookie"] == cookie


def test_the_client_address_is_appended(echo):
    assert echo("/", {})["X-Forwarded-For"] == "127.0.0.1"
    assert echo("/", {"X-Forwarded-For": "192.0.2.7"})["X-Forwarded-For"] == "192.0.2.7, 127.0.0.1"


def test_one_key_never_gets_the_response_of_another(echo):
    for key in ["Bearer north", "Bearer south"]:
        assert echo("/v1/render?model=0", {"Authorization": key})["Authorization"] == key


def test_a_page_can_read_the_errors_of_nginx(tmp_path):
    with Balancer(tmp_path, [Client(port) for port in free_ports(3)]) as balancer:
        unavailable = balancer.request("POST", "/v1/render", b"{}", ORIGIN)
        too_large = balancer.request("POST", "/v1/render", None, {**ORIGIN, "Content-Length": str(1 << 30)})
        preflight = balancer.request("OPTIONS", "/v1/render", None, {**ORIGIN, "Access-Control-Request-Method": "POST"})
    responses = [unavailable, too_large, preflight]
    assert [response.status for response in responses] == [503, 413, 204]
    assert [response.headers.get_all("Access-Control-Allow-Origin") for response in responses] == [["*"]] * 3
    assert unavailable.headers["Access-Control-Expose-Headers"] == "Retry-After"
    assert "Authorization" in preflight.headers["Access-Control-Allow-Headers"]
