"""From `helm install` to the first admission. `./dev bench --only helm` runs this, on the tests' node."""

import os
import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median

from release import Release

from harness import helm, traffic, wait
from harness.daemons import run

ROUNDS = 3


def seconds_to_first_admission(admin, directory, with_certgen):
    directory.mkdir()
    with Release(admin, helm.Helm("helm4", directory, admin.kubeconfig), directory, quiet=True) as release:
        if with_certgen:
            templates = release.chart / "charts/webhook-init/templates"
            shutil.rmtree(templates)
            templates.mkdir()
            shutil.copy(Path(__file__).with_name("certgen_hooks.tpl"), templates / "_hooks.tpl")
        values = helm.merged(release.values, {"replicas": 1})
        with ThreadPoolExecutor(1) as background:
            start = time.perf_counter()
            installing = background.submit(release.run_helm, "install", release.chart, values=values)
            while not traffic.admit(release.api, release.clients).ok:
                assert time.perf_counter() - start < 120, installing.result()
                time.sleep(0.05)
            seconds = time.perf_counter() - start
        installing.result()
    wait.until(lambda: not admin.api.find("Namespace", release.namespace), "the namespace to go", 120)
    run("conntrack", "--flush")
    return seconds


def test_helm_install(admin, tmp_path):
    peers = [False, True] if os.environ.get("PEER") else [False]
    times = {each: [] for each in peers}
    for number in range(ROUNDS):
        for peer in sorted(peers, reverse=number % 2 == 1):
            times[peer].append(seconds_to_first_admission(admin, tmp_path / f"{number}-{peer}", peer))
    print(f"\nhelm install to the first admission: {median(times[False]):.2f} s")
    if True in times:
        ratio = median(ours / theirs for ours, theirs in zip(times[False], times[True], strict=True))
        print(f"with the peer's hook Jobs: {median(times[True]):.2f} s, ratio {ratio:.2f}")
