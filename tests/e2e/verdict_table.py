"""What a server presents and a caBundle holds, in the ways that OpenSSL and Go might disagree on."""

from __future__ import annotations

import secrets
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import odd_certificates as odd
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec, ed448, ed25519, rsa
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat
from odd_certificates import Made, constraints, dns, extension, is_ca, make, oid, sequence, usages

HOST = "hook.verdicts.svc"
CA = is_ca()
NAMED = odd.alternative_names(dns(HOST))
UNKNOWN = "1.3.6.1.4.1.32473.1"
RSA = rsa.generate_private_key(65537, 2048)
ROOT = make(CA)
OTHER = make(CA)
NEGATIVE = make(CA, serial=-5)


@dataclass(frozen=True)
class Case:
    presented: list[Made]
    bundle: bytes


def under(root: Made, *extensions: bytes, names: bytes = NAMED, **options: Any) -> Case:
    return Case([make(names, *extensions, issuer=root, **options)], root.pem)


def root_with(*extensions: bytes, **options: Any) -> Case:
    return under(make(*extensions, **options))


def through(*extensions: bytes, root: Made = ROOT, leaf: tuple[bytes, ...] = (), **options: Any) -> Case:
    """With an intermediate that has these extensions."""
    middle = make(*extensions, issuer=root, **options)
    return Case([make(NAMED, *leaf, issuer=middle), middle], root.pem)


def also_sending(case: Case, *more: Made) -> Case:
    """They come straight after the leaf."""
    return replace(case, presented=[case.presented[0], *more, *case.presented[1:]])


def saved(change: Callable[[bytes], bytes]) -> Case:
    return replace(under(ROOT), bundle=change(ROOT.pem))


def names(*more: bytes) -> bytes:
    return odd.alternative_names(dns(HOST), *more)


def point_root(parameters: bytes, form: PublicFormat) -> Case:
    key = odd.new_key()
    point = odd.bits(key.public_key().public_bytes(Encoding.X962, form))
    return root_with(CA, key=key, public_key=sequence(sequence(oid(odd.EC_KEY), parameters), point))


def explicit_p256() -> bytes:
    prime = 2**256 - 2**224 + 2**192 + 2**96 - 1
    order = 0xFFFFFFFF00000000FFFFFFFFFFFFFFFFBCE6FAADA7179E84F3B9CAC2FC632551
    base = ec.derive_private_key(1, ec.SECP256R1()).public_key()
    x, y = base.public_numbers().x, base.public_numbers().y
    a, b = prime - 3, (y**2 - x**3 + 3 * x) % prime
    return sequence(
        odd.integer(1),
        sequence(oid("1.2.840.10045.1.1"), odd.integer(prime)),
        sequence(*(odd.der(0x04, number.to_bytes(32, "big")) for number in (a, b))),
        odd.der(0x04, base.public_bytes(Encoding.X962, PublicFormat.UncompressedPoint)),
        odd.integer(order),
        odd.integer(1),
    )


def rsa_root(algorithm: bytes) -> Made:
    numbers = odd.bits(RSA.public_key().public_bytes(Encoding.DER, PublicFormat.PKCS1))
    return make(CA, key=RSA, public_key=sequence(sequence(algorithm), numbers))


def rsa_768() -> Any:
    """`cryptography` no longer generates one so small."""
    candidates = iter(lambda: secrets.randbits(384) | 3 << 382 | 1, None)
    primes = (n for n in candidates if pow(2, n - 1, n) == 1 and n % 65537 != 1)
    p, q = next(primes), next(primes)
    d = pow(65537, -1, (p - 1) * (q - 1))
    public = rsa.RSAPublicNumbers(65537, p * q)
    return rsa.RSAPrivateNumbers(p, q, d, d % (p - 1), d % (q - 1), pow(q, -1, p), public).private_key()


def renewed_root() -> Case:
    old = make(CA, odd.key_id(b"old"))
    new = make(CA, odd.key_id(b"new"), key=old.key, subject=old.subject, serial=8)
    return replace(under(old, odd.issuer_key_id(b"old")), bundle=new.pem)


def twin_first(**options: Any) -> Case:
    """The intermediate is sent twice, and the first of the two leads nowhere."""
    case = through(CA)
    return also_sending(
        case, make(CA, key=case.presented[1].key, subject=case.presented[1].subject, **options)
    )


def trusting(case: Case, index: int) -> Case:
    return replace(case, bundle=case.presented[index].pem)


def respelt_issuer(subject: bytes) -> Case:
    return under(replace(make(CA, subject=odd.name(b"root")), subject=subject))


def reissued_self_signed() -> Case:
    old = make(CA, NAMED)
    return Case([make(CA, NAMED, key=old.key, subject=old.subject, serial=8)], old.pem)


SVC_ONLY = make(CA, constraints([dns(".svc")]))
TEN_ONLY = make(CA, constraints([odd.network("10.0.0.0", "255.0.0.0")]))
NEEDS_POLICY = extension("2.5.29.36", sequence(odd.der(0x80, b"\0")), True)
CLIENT_ONLY = extension("2.16.840.1.113730.1.1", odd.bits(b"\x80"))
WILDCARD = odd.alternative_names(dns("*.verdicts.svc"))
RSA_ROOT = make(CA, key=RSA)
NO_INTERMEDIATES = make(is_ca(0))
MIXED = saved(lambda pem: NEGATIVE.pem + pem)

ACCEPTED = {
    "plain": under(ROOT),
    "root of version 1": root_with(version=1),
    "root with serial 0": root_with(CA, serial=0),
    "root with a long serial": root_with(CA, serial=2**200),
    "root signed with SHA-1": root_with(CA, digest=hashes.SHA1),
    "root on P-224": root_with(CA, key=odd.new_key(ec.SECP224R1)),
    "root on P-521": root_with(CA, key=odd.new_key(ec.SECP521R1)),
    "root with Ed25519": root_with(CA, key=ed25519.Ed25519PrivateKey.generate()),
    "root with RSA 1024": root_with(CA, key=rsa.generate_private_key(65537, 1024)),
    "root with an empty key usage": root_with(CA, odd.key_usage(0)),
    "root for any usage": root_with(CA, usages(odd.ANY_USAGE)),
    "root with an unknown extension": root_with(CA, extension(UNKNOWN, odd.NULL)),
    "root named in a BMPString": root_with(CA, subject=odd.name("röt".encode("utf-16-be"), odd.BMP)),
    "root renewed with a new key identifier": renewed_root(),
    "leaf for any usage": under(ROOT, usages(odd.ANY_USAGE)),
    "leaf whose key usage is only cRLSign": under(ROOT, odd.key_usage(0x02)),
    "leaf with a Netscape client type": under(ROOT, CLIENT_ONLY),
    "leaf signed with SHA-512": under(ROOT, digest=hashes.SHA512),
    "leaf signed with RSA-PSS": under(RSA_ROOT, pss_salt=32),
    "leaf on P-521": under(ROOT, key=odd.new_key(ec.SECP521R1)),
    "leaf with its root's subject": under(ROOT, subject=ROOT.subject),
    "leaf with a wildcard": under(ROOT, names=WILDCARD),
    "leaf in the bundle": trusting(under(ROOT, digest=hashes.SHA1), 0),
    "intermediate": through(CA),
    "intermediate in the bundle": trusting(through(CA, digest=hashes.SHA1), 1),
    "intermediate of version 1 in the bundle": trusting(through(version=1), 1),
    "intermediate with its root's subject": through(CA, subject=ROOT.subject),
    "intermediate after its cross-signed twin": twin_first(issuer=OTHER),
    "intermediate after its expired twin": twin_first(issuer=ROOT, days=-1),
    "intermediate after an unrelated certificate": also_sending(through(CA), OTHER),
    "required policy": through(CA, NEEDS_POLICY, odd.policy(UNKNOWN), leaf=(odd.policy(UNKNOWN),)),
    "permitted name": under(SVC_ONLY),
    "permitted address": under(TEN_ONLY, names=names(odd.address("10.1.2.3"))),
    "address under a DNS constraint": under(SVC_ONLY, names=names(odd.address("10.1.2.3"))),
    "common name outside the constraint": through(CA, root=SVC_ONLY, subject=odd.name(b"ca.example.com")),
    "directory constraint, not critical": root_with(CA, constraints([odd.directory(b"x")], critical=False)),
    "bundle with CRLF": saved(lambda pem: pem.replace(b"\n", b"\r\n")),
    "bundle with text around": saved(lambda pem: b"subject=root\n" + pem + b"the end"),
    "bundle with blank lines": saved(lambda pem: pem.replace(b"\n", b"\n\n")),
    "bundle with trailing blanks": saved(lambda pem: pem.replace(b"\n", b" \t\n")),
    "bundle with only its base64 indented": saved(
        lambda pem: pem.replace(b"\n", b"\n ").replace(b" -", b"-")
    ),
}

REFUSED = {
    "wrong root": replace(under(ROOT), bundle=OTHER.pem),
    "wrong root of the same name": replace(under(ROOT), bundle=make(CA, subject=ROOT.subject).pem),
    "root expired": root_with(CA, days=-1),
    "root without basicConstraints": root_with(odd.key_usage(0x04)),
    "root without keyCertSign": root_with(CA, odd.key_usage(0x80)),
    "root with a negative serial": under(NEGATIVE),
    "root with a negative path length": root_with(is_ca(-1)),
    "root with TRUE in BER": root_with(is_ca(true=b"\x01\x01\x01")),
    "root on secp256k1": root_with(CA, key=odd.new_key(ec.SECP256K1)),
    "root on Brainpool": root_with(CA, key=odd.new_key(ec.BrainpoolP256R1)),
    "root with explicit curve parameters": point_root(explicit_p256(), PublicFormat.UncompressedPoint),
    "root with a compressed point": point_root(oid(odd.P256), PublicFormat.CompressedPoint),
    "root with Ed448": root_with(CA, key=ed448.Ed448PrivateKey.generate()),
    "root with an RSA-PSS key": under(rsa_root(oid(odd.RSA_PSS)), pss_salt=32),
    "root with RSA and no NULL": under(rsa_root(oid("1.2.840.113549.1.1.1"))),
    "root for clients": root_with(CA, usages(odd.CLIENT_AUTH)),
    "root with an unknown critical extension": root_with(CA, extension(UNKNOWN, odd.NULL, True)),
    "root with an unknown extension twice": root_with(CA, *[extension(UNKNOWN, odd.NULL)] * 2),
    "root with a critical key identifier": root_with(CA, odd.key_id(b"id", True)),
    "root with malformed policies": root_with(CA, extension("2.5.29.32", odd.NULL)),
    "root with a policy twice": root_with(
        CA, extension("2.5.29.32", sequence(*[sequence(oid(UNKNOWN))] * 2))
    ),
    "root with RSA 768": root_with(CA, key=rsa_768()),
    "root with _ in a PrintableString": root_with(CA, subject=odd.name(b"a_b", odd.PRINTABLE)),
    "root named in a UniversalString": root_with(CA, subject=odd.name(b"\0\0\0a", odd.UNIVERSAL)),
    "root with a URI whose host ends in a dot": root_with(CA, names(odd.der(0x86, b"https://a./"))),
    "issuer in another case": respelt_issuer(odd.name(b"ROOT")),
    "issuer in another string type": respelt_issuer(odd.name(b"root", odd.PRINTABLE)),
    "leaf for clients": under(ROOT, usages(odd.CLIENT_AUTH)),
    "leaf for Server Gated Crypto": under(ROOT, usages("2.16.840.1.113730.4.1")),
    "leaf with a negative serial": under(ROOT, serial=-5),
    "leaf with a critical Netscape type": under(
        ROOT, extension("2.16.840.1.113730.1.1", odd.bits(b"@"), True)
    ),
    "leaf signed with MD5": under(RSA_ROOT, digest=hashes.MD5),
    "leaf signed with SHA-1": under(ROOT, digest=hashes.SHA1),
    "leaf signed with SHA-1, with its root's subject": under(ROOT, digest=hashes.SHA1, subject=ROOT.subject),
    "leaf signed with SHA-224": under(ROOT, digest=hashes.SHA224),
    "leaf signed with RSA-PSS and a long salt": under(RSA_ROOT, pss_salt=64),
    "leaf on P-224": under(ROOT, key=odd.new_key(ec.SECP224R1)),
    "leaf with Ed448": under(ROOT, key=ed448.Ed448PrivateKey.generate()),
    "leaf with a name that is not ASCII": under(ROOT, names=names(dns("bücher.example"))),
    "leaf with an address of five bytes": under(ROOT, names=names(odd.der(0x87, b"12345"))),
    "leaf with a partial wildcard": under(ROOT, names=odd.alternative_names(dns("h*.verdicts.svc"))),
    "leaf reissued by itself": reissued_self_signed(),
    "leaf sent with an unparsable extra": also_sending(under(ROOT), NEGATIVE),
    "intermediate expired": through(CA, days=-1),
    "intermediate of version 1": through(version=1),
    "intermediate for clients": through(CA, usages(odd.CLIENT_AUTH)),
    "intermediate signed with SHA-1": through(CA, digest=hashes.SHA1),
    "path too long": through(CA, root=NO_INTERMEDIATES),
    "path too long by a self-issued CA": through(CA, root=NO_INTERMEDIATES, subject=NO_INTERMEDIATES.subject),
    "required policy missing": through(CA, NEEDS_POLICY, odd.policy(UNKNOWN)),
    "short name outside the constraint": under(SVC_ONLY, names=names(dns("hook"))),
    "short name, and the root's subject": under(SVC_ONLY, names=names(dns("hook")), subject=SVC_ONLY.subject),
    "address outside the constraint": under(TEN_ONLY, names=names(odd.address("192.0.2.1"))),
    "intermediate's name outside the constraint": through(CA, names(dns("ca.example")), root=SVC_ONLY),
    "excluded name": root_with(CA, constraints(exclude=[dns("verdicts.svc")])),
    "directory constraint, critical": root_with(CA, constraints(exclude=[odd.directory(b"x")])),
    "constraint with a final dot": root_with(CA, constraints(exclude=[dns("example.com.")])),
    "constraint with a gap in its mask": root_with(CA, constraints([odd.network("10.0.0.0", "255.0.255.0")])),
}

# The API server cannot read these bundles, though they hold the right CA.
GARBLED = {
    "bundle indented": saved(lambda pem: b" " + pem.replace(b"\n", b"\n ")),
    "bundle indented after its first line": saved(lambda pem: pem.replace(b"\n", b"\n ")),
    "bundle with a byte order mark": saved(lambda pem: b"\xef\xbb\xbf" + pem),
    "bundle with text after END": saved(lambda pem: pem.rstrip() + b" # root\n"),
    "bundle joined by cat": saved(lambda pem: pem.rstrip() + pem),
    "bundle on one line": saved(lambda pem: pem.replace(b"\n", b" ")),
    "bundle that ends in a bare CR": saved(lambda pem: pem.rstrip() + b"\r"),
}
