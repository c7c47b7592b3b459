"""How long a broken webhook fails, and what an idle one costs. `./dev bench --only healing` runs this."""

import os
import re
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from statistics import median

from release import NEVER

from harness import traffic, wait
from harness.reapply import manifest_of, replace

ROUNDS = 5
RUNS_A_DAY = 24 * 12 + 1
UNSCHEDULABLE = {"resources": {"requests": {"cpu": 1000}, "limits": {"cpu": 1000}}}


def failing_from_and_until(release, action):
    """The times of the first failed admission after `action` has begun, and of the next success."""

    def admits():
        time.sleep(0.02)
        return traffic.admit(release.api, release.clients).ok

    with ThreadPoolExecutor(1) as background:
        acting = background.submit(action)
        while admits():
            assert not acting.done() or acting.result() is None
        first = time.time()
        while not admits():
            assert time.time() - first < 400
        last = time.time()
    acting.result()
    return first, last


def set_schedule(release, schedule):
    change = {"spec": {"schedule": schedule}}
    release.api.patch("CronJob", f"{release.cron_job}-repair", change, release.namespace)


def test_time_to_heal(release_of):
    release = release_of("secret")
    release.quiet = True
    release.configure({"policies": {"keep": False}})
    release.install()

    def force():
        release.deploy("upgrade", UNSCHEDULABLE, release.force, waits=[])

    def empty():
        replace(release.api, manifest_of(release.api.get(*release.targets[0])))

    outages = []
    for _ in range(ROUNDS):
        first, last = failing_from_and_until(release, force)
        outages.append(last - first)
        release.await_jobs()
    print(f"\nA stalled, forced upgrade: {median(outages):.1f} s of failures, at most {max(outages):.1f} s")

    set_schedule(release, "* * * * *")
    delays = [failing_from_and_until(release, empty)[1] % 60 for _ in range(3)]
    print(f"The repair: healed {median(delays):.1f} s after its scheduled time, at most {max(delays):.1f} s")


def cpu_seconds():
    """Of the whole node but for this process, with all that has ended and been reaped."""
    ticks = 0
    for stat in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            if stat.parent.name != str(os.getpid()):
                ticks += sum(map(int, stat.read_text().rpartition(")")[2].split()[11:15]))
    return ticks / os.sysconf("SC_CLK_TCK")


def request_count(api):
    metrics = api.request("GET", "/metrics").body.decode()
    return sum(map(float, re.findall(r"^apiserver_request_total\{.*\} (\S+)$", metrics, re.MULTILINE)))


def test_cost_of_an_idle_day(release_of):
    release = release_of("secret")
    release.quiet = True
    release.install()
    seconds, interval = 100, 10

    def use():
        before = request_count(release.api), cpu_seconds()
        time.sleep(seconds)
        cpu = cpu_seconds()
        return request_count(release.api) - before[0], cpu - before[1]

    time.sleep(20)
    idle = use()
    set_schedule(release, f"@every {interval}s")
    wait.until(
        lambda: release.api.get("CronJob", f"{release.cron_job}-repair", release.namespace)["status"].get(
            "lastSuccessfulTime"
        ),
        "the first repair",
    )
    busy = use()
    set_schedule(release, NEVER)
    requests, cpu = ((more - less) * interval / seconds for less, more in zip(idle, busy, strict=True))
    print(f"\nOne idle run, for the whole cluster: {requests:.0f} requests and {cpu:.2f} CPU seconds")
    print(f"A day: {RUNS_A_DAY} pods, {RUNS_A_DAY * requests:.0f} requests, {RUNS_A_DAY * cpu:.0f} CPU s")
