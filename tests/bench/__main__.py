"""Measures the binary against a real API server. PEER may name kube-webhook-certgen's binary."""

import argparse
import gzip
import os
import subprocess
import tempfile
from pathlib import Path

from bench import convert, crds, policy_cost
from bench.install import Install
from harness import ROOT, tool
from harness.control_plane import ControlPlane
from harness.proxy import Proxy
from harness.sandbox import Sandbox

PARTS = ("install", "distant", "policies", "convert", "helm", "healing", "large")
# By default the API server keeps every version of a CRD, in its memory and in etcd, and outgrows the machine.
FORGETFUL = (
    "--watch-cache-sizes=customresourcedefinitions.apiextensions.k8s.io#0",
    "--etcd-compaction-interval=20s",
)


def report_from_node(part: str) -> None:
    node = str(ROOT / "tests/node/run")
    if subprocess.run([node, "--possible"]).returncode != 0:
        print(f"SKIPPED {part}: it needs root and the right to create namespaces")
        return
    subprocess.run([node, f"--override-ini=python_files=bench_{part}*.py", "--capture=no", "-qq"], check=True)


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument("--rounds", type=int, default=101, help="paired runs of the install")
    parser.add_argument("--only", choices=PARTS, help="`large` takes six minutes and 5 GB")
    options = parser.parse_args()
    binary = tool.binary()
    content = binary.read_bytes()
    print(f"Binary: {len(content) / 1e6:.2f} MB, {len(gzip.compress(content)) / 1e6:.2f} MB compressed")

    for part in [options.only] if options.only else PARTS:
        if part == "convert":
            with tempfile.TemporaryDirectory() as scratch:
                convert.report(str(binary), Path(scratch))
            continue
        if part in ("helm", "healing"):
            report_from_node(part)
            continue
        if part == "large":
            os.environ["GOMEMLIMIT"] = "3GiB"
        with (
            tempfile.TemporaryDirectory() as scratch,
            ControlPlane(Path(scratch), flags=FORGETFUL if part == "large" else ()) as plane,
            Proxy(plane.api.endpoint, plane.serving) as proxy,
        ):
            # The whole control plane goes at the end, which is quicker than the sandbox's own clean-up.
            sandbox = Sandbox(plane.api, Path(scratch)).__enter__()
            if part == "install":
                peer = os.environ.get("PEER", "")
                Install(sandbox, proxy, Path(scratch, "certs"), str(binary), peer).report(options.rounds)
            elif part == "distant":
                crds.report_distant(sandbox, proxy, str(binary))
            elif part == "policies":
                policy_cost.report(sandbox, str(binary))
            else:
                crds.report_large(sandbox, str(binary))


main()
