"""Private certificate authorities, made with the openssl command."""

from __future__ import annotations

import ssl
import subprocess
from pathlib import Path


def create_certificate(path: Path, subject: str, *options: str | Path) -> Path:
    """Writes the certificate to `path`, and its key beside it with the suffix .key."""
    subprocess.run(["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes",
                    "-subj", f"/CN={subject}", "-out", path, "-keyout", path.with_suffix(".key"), *options],
                   check=True, capture_output=True)
    return path


def create_authority(directory: Path, name: str) -> Path:
    return create_certificate(directory / f"{name}.pem", name)


def issue_certificate(authority: Path, alternative_names: str) -> Path:
    """`alternative_names` is in OpenSSL's syntax, such as "DNS:localhost,IP:127.0.0.1"."""
    return create_certificate(authority.with_stem(f"{authority.stem}-server"), "server", "-CA", authority,
                              "-CAkey", authority.with_suffix(".key"), "-addext", "basicConstraints=CA:FALSE",
                              "-addext", f"subjectAltName={alternative_names}")


def create_server_context(certificate: Path) -> ssl.SSLContext:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, certificate.with_suffix(".key"))
    return context
