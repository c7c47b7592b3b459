"""A converted Certificate gets the Secret that cert-manager writes, which the expected values describe."""

import pytest
from operator_manifests import certificate, issuer
from secret_contents import contents_of
from trust import accepts_each_other

from harness import certs, objects
from harness.traffic import Traffic

USUAL = {
    "keys": [],
    "bits": 2048,
    "label": "RSA PRIVATE KEY",
    "subject": [],
    "names": ["hook.demo.svc"],
    "usages": ["digital_signature", "key_encipherment"],
    "extended": [],
    "ca": False,
}
STORES = {"keys": ["keystore.p12", "truststore.p12"]}
SUBJECT = {
    "organizations": ["Z", "Ä"],
    "organizationalUnits": ["u"],
    "countries": ["DE"],
    "provinces": ["p"],
    "localities": ["l"],
    "streetAddresses": ["s"],
    "postalCodes": ["1"],
    "serialNumber": "7",
}
CASES = {
    "defaults": ({}, {}),
    "PKCS8": ({"privateKey": {"size": 3072, "encoding": "PKCS8"}}, {"bits": 3072, "label": "PRIVATE KEY"}),
    "ECDSA": ({"privateKey": {"algorithm": "ECDSA"}}, {"bits": 256, "label": "EC PRIVATE KEY"}),
    "P-521": (
        {"privateKey": {"algorithm": "ECDSA", "size": 521, "encoding": "PKCS8"}},
        {"bits": 521, "label": "PRIVATE KEY"},
    ),
    "Ed25519": ({"privateKey": {"algorithm": "Ed25519"}}, {"bits": "Ed25519", "label": "PRIVATE KEY"}),
    "subject": (
        {"commonName": "a, b+c", "subject": SUBJECT},
        {
            "subject": [
                *([each] for each in ("C=DE", "ST=p", "L=l", "STREET=s", "2.5.4.17=1")),
                ["O=Z", "O=Ä"],
                *([each] for each in ("OU=u", r"CN=a\, b\+c", "2.5.4.5=7")),
            ]
        },
    ),
    "literalSubject": (
        {"literalSubject": r"CN=foo,OU=b\,c,DC=example,DC=com"},
        {"subject": [["DC=com"], ["DC=example"], [r"OU=b\,c"], ["CN=foo"]]},
    ),
    "names": (
        {"uris": ["spiffe://example.com/a,b"], "emailAddresses": ["a@example.com"], "ipAddresses": ["::1"]},
        {"names": ["::1", "a@example.com", "hook.demo.svc", "spiffe://example.com/a,b"]},
    ),
    "usages": (
        {
            "usages": [
                "signing",
                "content commitment",
                "key agreement",
                "server auth",
                "client auth",
                "s/mime",
            ]
        },
        {
            "usages": ["digital_signature", "content_commitment", "key_agreement"],
            "extended": ["clientAuth", "emailProtection", "serverAuth"],
        },
    ),
    "cert sign with no isCA": ({"usages": ["cert sign"]}, {"usages": ["key_cert_sign"]}),
    "a client with no name": (
        {"usages": ["client auth"], "dnsNames": [], "commonName": "client"},
        {"usages": [], "extended": ["clientAuth"], "names": [], "subject": [["CN=client"]]},
    ),
    "additionalOutputFormats": (
        {"additionalOutputFormats": [{"type": "DER"}, {"type": "CombinedPEM"}]},
        {"keys": ["key.der", "tls-combined.pem"]},
    ),
    "keystore": (
        {
            "keystores": {
                "pkcs12": {"create": True, "passwordSecretRef": {"name": "store", "key": "password"}}
            }
        },
        STORES,
    ),
    "keystore with a literal password": (
        {"keystores": {"pkcs12": {"create": True, "profile": "Modern2023", "password": "x"}}},
        STORES,
    ),
}


@pytest.mark.parametrize(("spec", "differences"), CASES.values(), ids=CASES)
def test_each_field(operator, sandbox, spec, differences):
    operator.apply([issuer(), certificate(**spec), objects.secret("store", {"password": b"x"})])
    operator.run("Job")
    written = sandbox.get("Secret", "hook-tls")
    assert contents_of(sandbox.secret()) == USUAL | differences
    operator.run("CronJob")
    assert sandbox.get("Secret", "hook-tls") == written


def test_a_server_may_become_its_own_ca_and_cease_to_be_with_no_failed_admission(
    operator, sandbox, api, webhook
):
    def upgrade(is_ca):
        operator.apply(operator.manifests(isCA=is_ca, commonName="hook"))
        operator.run("Job")
        webhook.serve(operator.pair())
        assert contents_of(sandbox.secret())["ca"] == is_ca

    upgrade(False)
    sandbox.await_admitted()
    with Traffic(sandbox.namespace, api) as traffic:
        upgrade(True)
        assert sandbox.secret()["ca.crt"].startswith(operator.pair().cert)
        operator.run("CronJob", "--force")
        traffic.await_more()
        webhook.serve(operator.pair())
        traffic.await_more()
        upgrade(False)
        traffic.await_more()
    assert traffic.failures == []


def test_certificates_under_one_root_trust_each_other_and_no_others(operator, sandbox):
    def signed(name, signer, **spec):
        return certificate(name, secretName=name, issuerRef={"name": signer}, **spec)

    def ca(name, signer):
        return [
            signed(name, signer, isCA=True, commonName=name, dnsNames=[]),
            issuer(name, ca={"secretName": name}),
        ]

    leaves = [signed("a", "root"), signed("b", "middle"), signed("alone", "selfsigned")]
    operator.apply([issuer(), *ca("root", "selfsigned"), *ca("middle", "root"), *leaves])
    operator.run_all("Job")
    root, a, b, alone = (sandbox.secret(name) for name in ("root", "a", "b", "alone"))
    assert root["tls.crt"] == root["ca.crt"] == a["ca.crt"] == b["ca.crt"]
    assert len(certs.parse(b["tls.crt"])) == 2
    assert accepts_each_other(a, b) and accepts_each_other(alone, alone)
    assert not accepts_each_other(a, alone)
