"""What the Python tests share. tests/conftest.py turns these into fixtures.

control_plane  etcd and kube-apiserver on loopback     api       a client for them
sandbox        one test's namespace and objects        objects   builders for those objects
account        a token, as a kubeconfig or a pod's     tool      the binary under test
webhook        a webhook for the API server to call    traffic   admissions without pause
proxy          records and disturbs API requests       certs     certificates of the tests' own
helm, images   charts and container images             manual    the examples in docs/
policies       admission policies                      reapply   what deploy tools do to a caBundle
shop_chart     a chart that moves to the library
"""

import re
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
VERSION = re.findall(r"^  version: '([0-9].*)',$", (ROOT / "meson.build").read_text(), re.MULTILINE)[0]
