"""What AWS's S3 does and SeaweedFS does not, against mock servers on loopback."""

import base64
import hashlib
import hmac
import json
import os
import re
import subprocess
import time
from urllib.parse import parse_qsl

import harness
import pytest
from certificates import create_authority, create_server_context, issue_certificate
from harness import wait_until
from jobs import reaches, result, submit
from mock_server import MockHandler, run_mock_server
from workloads import SMALL, stl

ROLE = "arn:aws:iam::123456789012:role/a+b"
STATIC_KEYS = {"AWS_ACCESS_KEY_ID": "id", "AWS_SECRET_ACCESS_KEY": "secret-of-id", "AWS_SESSION_TOKEN": "a+b/id="}


class S3Handler(MockHandler):
    """Every other page of a listing is empty, and a missing object is 403, as for a key confined to a prefix."""

    def respond_with_error(self, status, code):
        self.respond(status, f'<?xml version="1.0" encoding="UTF-8"?>\n<Error><Code>{code}</Code></Error>'.encode())

    def respond_with_content(self, status, body, **headers):
        """Sends half of the body if `truncations` asks for that, with or without a Content-Length."""
        truncations = self.server.truncations.get(self.operation)
        if not truncations:
            return self.respond(status, body, headers)
        self.send_response(status)
        for name, value in {**headers, **({"Content-Length": len(body)} if truncations.pop() else {})}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body[:len(body) // 2])

    def verify_signature(self):
        """Returns the access key id if the SigV4 signature and the session token are that key's."""
        match = re.fullmatch(r"AWS4-HMAC-SHA256 Credential=(\w+)/(\S+), SignedHeaders=(\S+), Signature=(\w+)",
                             self.headers.get("Authorization", ""))
        if not match:
            return None
        key_id, scope, header_names, signature = match.groups()
        path, _, query = self.path.partition("?")
        headers = "".join(f"{name}:{self.headers[name]}\n" for name in header_names.split(";"))
        request = [self.command, path, "&".join(sorted(query.split("&"))), headers, header_names, "UNSIGNED-PAYLOAD"]
        request_hash = hashlib.sha256("\n".join(request).encode()).hexdigest()
        digest = f"AWS4secret-of-{key_id}".encode()
        for text in [*scope.split("/"), f"AWS4-HMAC-SHA256\n{self.headers['x-amz-date']}\n{scope}\n{request_hash}"]:
            digest = hmac.digest(digest, text.encode(), "sha256")
        is_valid = digest.hex() == signature and self.headers["x-amz-security-token"] == f"a+b/{key_id}="
        return key_id if is_valid else None

    def list_page(self, query):
        token = query.get("continuation-token", "")
        is_full, after = token.startswith("+/="), token[3:] if token else query.get("start-after", "")
        keys = sorted(key for key in list(self.server.objects) if key.startswith(query["prefix"]) and key > after)
        shown = keys[:2] if is_full else []
        page = "".join(f"<Contents><Key>{key}</Key><Size>{len(self.server.objects.get(key, ''))}</Size>"
                       "<LastModified>2020-01-01T00:00:00.000Z</LastModified></Contents>" for key in shown)
        if keys != shown:
            page += "<IsTruncated>true</IsTruncated><NextContinuationToken>"
            page += f"{'===' + shown[-1] if shown else '+/=' + after}</NextContinuationToken>"
        self.respond_with_content(200, f"<ListBucketResult>{page}</ListBucketResult>".encode())

    def put_object(self, key, body):
        if self.server.corrupted_upload_count:
            self.server.corrupted_upload_count -= 1
            body = body[:-1] + bytes([body[-1] ^ 1])
        if self.headers["Content-MD5"] not in (None, base64.b64encode(hashlib.md5(body).digest()).decode()):
            return self.respond_with_error(400, "BadDigest")
        self.server.objects[key] = body
        self.respond(200)

    def serve(self):
        path, _, query = self.path.partition("?")
        bucket_path = "/" if self.headers["Host"].startswith("shop.") else "/shop/"
        key, objects = path.removeprefix(bucket_path), self.server.objects
        body, key_id = self.read_body(), self.verify_signature()
        self.operation = "LIST" if query else self.command
        self.server.requests.append((self.operation, key_id))
        self.server.hosts.add(self.headers["Host"].partition(":")[0])
        if not key_id:
            self.respond_with_error(403, "SignatureDoesNotMatch")
        elif key_id in self.server.expired_keys:
            self.respond_with_error(400, "ExpiredToken")
        elif not f"{path}/".startswith(bucket_path) or (query and path.strip("/") != bucket_path.strip("/")):
            self.respond_with_error(404, "NoSuchBucket")
        elif self.command == "PUT" and self.server.faults:
            if fault := self.server.faults.pop():
                self.respond_with_error(*fault)
        elif query:
            self.list_page(dict(parse_qsl(query)))
        elif self.command == "PUT":
            self.put_object(key, body)
        elif self.command == "DELETE":
            objects.pop(key, None)
            self.respond(204)
        elif key in objects:
            first, last = map(int, self.headers["Range"].removeprefix("bytes=").split("-"))
            content = objects[key][first:last + 1]
            content_range = f"bytes {first}-{first + len(content) - 1}/{len(objects[key])}"
            self.respond_with_content(*(206, content) if content else (416, b""), **{"Content-Range": content_range})
        else:
            self.respond_with_error(403, "AccessDenied")

    do_GET = do_PUT = do_DELETE = serve


def run_s3(tls=None):
    return run_mock_server(S3Handler, tls, objects={}, requests=[], faults=[], truncations={}, hosts=set(),
                           expired_keys=set(), corrupted_upload_count=0)


@pytest.fixture(autouse=True)
def isolate_from_aws(monkeypatch):
    """No server under test may inherit this machine's credentials, endpoints or proxy."""
    for name in [name for name in os.environ if name.startswith("AWS_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("no_proxy", "*")


@pytest.fixture
def aws():
    with run_s3() as bucket:
        yield bucket


@pytest.fixture
def replica(aws, start_server):
    started = start_server("--s3-url", f"{aws.url}/shop", "--threads", 1, env=STATIC_KEYS)
    wait_until(lambda: len(aws.requests) >= 3)  # its first sweep
    return started


def test_a_listing_goes_on_past_empty_pages(replica, aws):
    assets = sorted(replica.upload(stl(count)) for count in range(1, 6))
    assert [asset["id"] for asset in replica.get("/v1/assets").json()["assets"]] == assets
    assert [asset["id"] for asset in replica.get(f"/v1/assets?after={assets[1]}").json()["assets"]] == assets[2:]
    replica.get(f"/v1/render?width=16&model={assets[0]}").ok()
    assert {key_id for _, key_id in aws.requests} == {"id"}


def test_passing_faults_are_waited_out(replica, aws):
    aws.faults += [(503, "SlowDown"), (400, "RequestTimeout"), None, (500, "InternalError")]  # None hangs up
    assert aws.objects == {} and aws.objects[f"v1/assets/{replica.upload(stl())}"] == stl()


@pytest.mark.parametrize("fault, cause", [
    ((400, "ExpiredToken"), "AWS_SESSION_TOKEN"), ((301, "PermanentRedirect"), "AWS_REGION"),
    ((400, "AuthorizationHeaderMalformed"), "AWS_REGION"), ((403, "RequestTimeTooSkewed"), "clock")])
def test_lasting_faults_are_named(replica, aws, fault, cause):
    aws.faults.append(fault)
    assert cause in replica.post("/v1/assets", stl()).problem(503)["detail"]


def test_a_job_needs_no_listing_and_a_lost_result_is_not_found(replica, aws, server):
    aws.requests.clear()
    job = submit(replica, SMALL, views=3)
    reaches(replica, job, "done")
    assert "LIST" not in dict(aws.requests)
    assert result(replica, job) == server.render(SMALL, views=3).body
    single = submit(replica, SMALL)
    reaches(replica, single, "done")
    aws.objects.clear()
    replica.get(f"{single}/result").problem(404)


def test_an_upload_that_is_corrupted_in_transit_is_sent_again(replica, aws):
    aws.corrupted_upload_count = 2
    asset = replica.upload(stl())
    assert aws.objects[f"v1/assets/{asset}"] == stl() and aws.corrupted_upload_count == 0


@pytest.mark.parametrize("operation", ["GET", "LIST"])
@pytest.mark.parametrize("has_content_length", [True, False])
def test_a_truncated_response_is_requested_again(replica, aws, server, operation, has_content_length):
    asset = hashlib.sha256(stl(99)).hexdigest()
    aws.objects[f"v1/assets/{asset}"] = stl(99)
    aws.truncations[operation] = [has_content_length] * 2
    assert replica.get(f"/v1/render?width=16&model={asset}").ok().body == server.render(stl(99), width=16).body
    assert aws.truncations[operation] == []


def test_a_response_that_is_always_truncated_fails(replica, aws):
    aws.truncations["LIST"] = [True] * 99
    assert "--s3-url" in replica.get("/v1/assets").problem(503)["detail"]


@pytest.mark.parametrize("url", ["s3://shop/a/b", "http://shop.localhost:{port}/a/b/"])
def test_virtual_hosted_addressing(aws, start_server, url):
    """libcurl resolves every name under localhost to loopback by itself."""
    env = {**STATIC_KEYS, "AWS_S3_ADDRESSING_STYLE": "virtual",
           "AWS_ENDPOINT_URL_S3": f"http://localhost:{aws.server_port}"}
    server = start_server("--s3-url", url.format(port=aws.server_port), env=env)
    asset = server.upload(stl())
    assert [entry["id"] for entry in server.get("/v1/assets").ok().json()["assets"]] == [asset]
    assert aws.objects[f"a/b/v1/assets/{asset}"] == stl() and aws.hosts == {"shop.localhost"}


def test_the_ca_bundle_replaces_the_system_trust(start_server, tmp_path, monkeypatch):
    system_directory = tmp_path / "system"
    system_directory.mkdir()
    authority, other_authority = create_authority(tmp_path, "authority"), create_authority(tmp_path, "other")
    with run_s3(create_server_context(issue_certificate(authority, "IP:127.0.0.1"))) as bucket:

        def upload(**env):
            server = start_server("--s3-url", f"{bucket.url}/shop", env={**STATIC_KEYS, **env})
            return server.post("/v1/assets", stl())

        upload(AWS_CA_BUNDLE=str(authority)).ok()
        upload().problem(503)

        # From here on the server runs in a private mount namespace, whose system store holds `authority`.
        if subprocess.run(["unshare", "-rm", "true"], capture_output=True).returncode:
            pytest.skip("replacing the system's certificates needs user namespaces")
        (system_directory / "ca-certificates.crt").write_bytes(authority.read_bytes())
        subprocess.run(["openssl", "rehash", system_directory], check=True)
        launcher = tmp_path / "launcher"
        launcher.write_text(f"""#!/bin/sh
exec unshare -rm sh -c 'mount --bind "{system_directory}" /etc/ssl/certs && exec "$0" "$@"' "{harness.BINARY}" "$@"
""")
        launcher.chmod(0o700)
        monkeypatch.setattr(harness, "BINARY", launcher)
        upload().ok()
        assert "TLS certificate" in upload(AWS_CA_BUNDLE=str(other_authority)).problem(503)["detail"]


class IssuerHandler(MockHandler):
    """A container's credential endpoint (GET) and STS (POST). Issues key1, key2 and so on."""

    def issue_credentials(self, token):
        if token != self.server.token or self.server.is_down:
            return None
        key_id = f"key{len(self.server.issued_keys) + 1}"
        self.server.issued_keys.append(key_id)
        expiration = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(time.time() + self.server.lifetime))
        return {"AccessKeyId": key_id, "SecretAccessKey": f"secret-of-{key_id}", "Expiration": expiration,
                "Token" if self.command == "GET" else "SessionToken": f"a+b/{key_id}="}

    def do_GET(self):
        credentials = self.path == "/credentials?id=1" and self.issue_credentials(self.headers["Authorization"])
        self.respond(200 if credentials else 403, json.dumps(credentials or {"code": "AccessDenied"}).encode())

    def do_POST(self):
        form = dict(parse_qsl(self.read_body().decode()))
        token = form.pop("WebIdentityToken")
        credentials = form == {"Action": "AssumeRoleWithWebIdentity", "Version": "2011-06-15", "RoleArn": ROLE,
                               "RoleSessionName": "rasterd"} and self.issue_credentials(token)
        if not credentials:
            return self.respond(403, b"<ErrorResponse><Error><Code>AccessDenied</Code></Error></ErrorResponse>")
        elements = "".join(f"\n  <{name}>{value}</{name}>" for name, value in credentials.items())
        self.respond(200, f"""<AssumeRoleWithWebIdentityResponse xmlns="https://sts.amazonaws.com/doc/2011-06-15/">
            <AssumeRoleWithWebIdentityResult><Credentials>{elements}</Credentials></AssumeRoleWithWebIdentityResult>
            </AssumeRoleWithWebIdentityResponse>""".encode())


@pytest.fixture(params=["container", "container-token-file", "web-identity"])
def issuer(request, aws, start_server, tmp_path):
    """A mock issuer, with functions that start a server on its credentials and rotate its token."""
    token_path = tmp_path / "token"
    with run_mock_server(IssuerHandler, token="t0+/&=", issued_keys=[], lifetime=3600, is_down=False) as mock:
        token_path.write_text(f"{mock.token}\n")
        container = {"AWS_CONTAINER_CREDENTIALS_FULL_URI": f"{mock.url}/credentials?id=1"}
        env = {"container": {**container, "AWS_CONTAINER_AUTHORIZATION_TOKEN": mock.token},
               "container-token-file": {**container, "AWS_CONTAINER_AUTHORIZATION_TOKEN": "overridden",
                                        "AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE": str(token_path)},
               "web-identity": {"AWS_WEB_IDENTITY_TOKEN_FILE": str(token_path), "AWS_ROLE_ARN": ROLE,
                                "AWS_ENDPOINT_URL_STS": mock.url}}[request.param]

        def rotate_token():
            if request.param != "container":
                mock.token += "1"
                token_path.write_text(mock.token)

        mock.rotate_token = rotate_token
        mock.start_server = lambda: start_server("--s3-url", f"{aws.url}/shop", env=env)
        yield mock


def test_credentials_are_shared_and_replaced_after_expired_token(issuer, aws):
    server = issuer.start_server()
    result(server, submit(server, {"objects": [{"model": server.upload(stl())}]}, width=16))
    assert issuer.issued_keys == ["key1"]
    issuer.rotate_token()
    aws.expired_keys.add("key1")
    server.upload(stl(5))
    assert issuer.issued_keys == ["key1", "key2"] and ("PUT", "key2") in aws.requests


def test_credentials_are_renewed_before_they_expire_and_outlast_a_failed_renewal(issuer, aws):
    issuer.lifetime = 2
    server = issuer.start_server()
    server.upload(stl())
    wait_until(lambda: len(issuer.issued_keys) >= 2)
    issuer.is_down = True
    wait_until(lambda: "cannot obtain credentials" in server.log())
    server.upload(stl(5))
    assert ("PUT", issuer.issued_keys[-1]) in aws.requests


def test_a_failing_issuer_is_reported_and_recovered_from(issuer, aws):
    issuer.is_down = True
    server = issuer.start_server()
    assert "credentials" in server.post("/v1/assets", stl()).problem(503)["detail"]
    wait_until(lambda: "status 403 and AccessDenied" in server.log())
    assert aws.requests == []
    issuer.is_down = False
    wait_until(lambda: server.post("/v1/assets", stl()).status == 200)
    assert not re.search(r"secret-of|a\+b|t0\+", server.log())
