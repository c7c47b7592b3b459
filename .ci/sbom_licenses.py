"""Adds the licences to syft's SPDX document, from standard input to standard output.

Debian's copyright files, which syft would read, also cover tools and tests that we do not link.
"""

import json
import sys

# A library that joins the Dockerfile's list needs a line here, or the release fails.
LICENSES = {
    "webhook-init": "Apache-2.0",
    "libboost-json1.83.0": "BSL-1.0",
    "libboost-url1.83.0": "BSL-1.0",
    "libc6": "LGPL-2.1-or-later",
    "libcli11-dev": "BSD-3-Clause",
    "libfmt-dev": "MIT",
    "libssl3t64": "Apache-2.0",
    "libstdc++6": "GPL-3.0-or-later WITH GCC-exception-3.1",
    "libyaml-0-2": "MIT",
    "libzstd1": "BSD-3-Clause OR GPL-2.0-only",
    "zlib1g": "Zlib",
}

if __name__ == "__main__":
    document = json.load(sys.stdin)
    for package in document["packages"]:
        if package["name"] not in LICENSES:
            sys.exit(f"add the licence of {package['name']} to .ci/sbom_licenses.py")
        package["licenseDeclared"] = LICENSES[package["name"]]
    json.dump(document, sys.stdout)
