"""Certificates made and read without the product's code."""

from __future__ import annotations

import hashlib
import ipaddress
import re
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta, timezone
from typing import Any

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.x509.oid import NameOID


@dataclass(frozen=True)
class Pair:
    """A certificate and its key, in PEM."""

    cert: bytes
    key: bytes


def make(
    subject: str,
    names: Iterable[str] = (),
    *,
    issuer: Pair | None = None,
    ca: bool = False,
    starts: timedelta = timedelta(hours=-1),
    ends: timedelta = timedelta(days=3650),
    groups: Iterable[str] = (),
    key: Any = None,
    key_identifiers: bool = True,
) -> Pair:
    """Self-signed without an issuer. Dates count from now; `groups` are a client's Kubernetes groups."""
    key = key or ec.generate_private_key(ec.SECP256R1())
    signer: Any = serialization.load_pem_private_key(issuer.key, None) if issuer else key
    name = x509.Name(
        [x509.NameAttribute(NameOID.ORGANIZATION_NAME, group) for group in groups]
        + [x509.NameAttribute(NameOID.COMMON_NAME, subject)]
    )
    now = datetime.now(timezone.utc)
    builder = (
        x509.CertificateBuilder()
        .subject_name(name)
        .issuer_name(parse(issuer.cert)[0].subject if issuer else name)
        .public_key(key.public_key())
        .serial_number(x509.random_serial_number())
        .not_valid_before(now + starts)
        .not_valid_after(now + ends)
        .add_extension(x509.BasicConstraints(ca, None), critical=True)
        .add_extension(x509.KeyUsage(True, False, False, False, False, ca, ca, False, False), critical=True)
    )
    if alternatives := [_general_name(each) for each in names]:
        builder = builder.add_extension(x509.SubjectAlternativeName(alternatives), critical=False)
    if key_identifiers:
        builder = builder.add_extension(
            x509.SubjectKeyIdentifier.from_public_key(key.public_key()), critical=False
        ).add_extension(
            x509.AuthorityKeyIdentifier.from_issuer_public_key(signer.public_key()), critical=False
        )
    pem = serialization.Encoding.PEM
    return Pair(
        builder.sign(signer, hashes.SHA256()).public_bytes(pem),
        key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()),
    )


def parse(pem: bytes) -> list[x509.Certificate]:
    blocks = re.findall(rb"-----BEGIN CERTIFICATE-----.*?-----END CERTIFICATE-----", pem, re.DOTALL)
    return [x509.load_pem_x509_certificate(block) for block in blocks]


def fingerprints(pem: bytes) -> list[str]:
    return [cert.fingerprint(hashes.SHA256()).hex() for cert in parse(pem)]


def names(pem: bytes) -> set[str]:
    """The DNS names and IP addresses of the first certificate."""
    extension = parse(pem)[0].extensions.get_extension_for_class(x509.SubjectAlternativeName)
    return {str(name.value) for name in extension.value}


def _general_name(name: str) -> x509.GeneralName:
    try:
        return x509.IPAddress(ipaddress.ip_address(name))
    except ValueError:
        return x509.DNSName(name)


def key_id(pem: bytes) -> str:
    """The SHA-256 of the first certificate's elliptic-curve public key."""
    key = parse(pem)[0].public_key()
    point = key.public_bytes(serialization.Encoding.X962, serialization.PublicFormat.UncompressedPoint)
    return hashlib.sha256(point).hexdigest()
