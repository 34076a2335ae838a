"""Holds documents and responses to openapi.yaml."""

from __future__ import annotations

import functools
import json
import re
from email.message import Message
from pathlib import Path
from typing import Any

import jsonschema
import yaml

SPEC = yaml.safe_load((Path(__file__).resolve().parents[2] / "openapi.yaml").read_text())


def resolve(node: Any) -> Any:
    return functools.reduce(dict.__getitem__, node["$ref"].split("/")[1:], SPEC) if "$ref" in node else node


def validate(document: Any, schema: Any) -> None:
    jsonschema.Draft202012Validator({**schema, "components": SPEC["components"]}).validate(document)


def conforms(document: Any, name: str) -> Any:
    """Returns the document, if it fits the schema of that name."""
    validate(document, {"$ref": f"#/components/schemas/{name}"})
    return document


def find_operation(method: str, path: str) -> Any:
    for template, operations in SPEC["paths"].items():
        if re.fullmatch(template.replace("{id}", "[^/]+"), path):
            return operations.get(method.lower())
    return None


def check_response(method: str, target: str, status: int, headers: Message, body: bytes) -> None:
    """A request that the spec has no operation for may only be refused, or be a preflight or a HEAD."""
    operation = find_operation(method, target.partition("?")[0])
    if not operation:
        assert method == "HEAD" or (method, status) == ("OPTIONS", 204) or conforms(json.loads(body), "Problem")
        return
    assert str(status) in operation["responses"], f"openapi.yaml has no {status} for {method} {target}: {body[:300]!r}"
    described = resolve(operation["responses"][str(status)])
    for name, header in described.get("headers", {}).items():
        header, value = resolve(header), headers[name]
        assert value is not None or not header.get("required"), f"{name} is missing"
        if value is not None:
            validate(int(value) if header["schema"]["type"] == "integer" else value, header["schema"])
    if "content" not in described:
        assert not body
    elif schema := described["content"][headers.get_content_type()].get("schema"):
        validate(json.loads(body), schema)
