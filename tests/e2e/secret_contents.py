"""What a program finds in a TLS Secret, in words that a table can hold."""

import re

from cryptography import x509
from cryptography.hazmat.primitives.asymmetric import ec, rsa

from harness import certs

_KEY_USAGES = (
    "digital_signature",
    "content_commitment",
    "key_encipherment",
    "key_agreement",
    "key_cert_sign",
)


def _extension(certificate, kind):
    return next((each.value for each in certificate.extensions if isinstance(each.value, kind)), None)


def contents_of(data):
    certificate = certs.parse(data["tls.crt"])[0]
    key, usage = certificate.public_key(), _extension(certificate, x509.KeyUsage)
    is_sized = isinstance(key, (rsa.RSAPublicKey, ec.EllipticCurvePublicKey))
    return {
        "keys": sorted(set(data) - {"tls.crt", "tls.key", "ca.crt"}),
        "bits": key.key_size if is_sized else "Ed25519",
        "label": re.match(r"-----BEGIN (.*?)-----", data["tls.key"].decode())[1],
        "subject": [sorted(each.rfc4514_string() for each in part) for part in certificate.subject.rdns],
        "names": sorted(
            str(each.value) for each in _extension(certificate, x509.SubjectAlternativeName) or []
        ),
        "usages": [name for name in _KEY_USAGES if usage and getattr(usage, name)],
        "extended": sorted(each._name for each in _extension(certificate, x509.ExtendedKeyUsage) or []),
        "ca": _extension(certificate, x509.BasicConstraints).ca,
    }
