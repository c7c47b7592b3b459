"""The plain YAML of docs/without-helm.md, with only the images and the namespace changed."""

import re

import pytest
import yaml
from release import NEVER

from harness import manual


@pytest.mark.parametrize("release", ["helm4"], indirect=True)
def test_it_installs_and_renews(release):
    text = "---\n".join(manual.blocks("without-helm.md", "yaml"))
    text = re.sub(r"registry\.example\.com/([a-z-]+):[0-9.]+", r"localhost/\1:test", text)
    text = re.sub(r"\bdemo\b", release.namespace, text).replace("example.com", release.group)
    text = text.replace("*/5 * * * *", NEVER)
    for document in yaml.safe_load_all(text):
        if document["kind"] != "Namespace":
            release.api.apply(document)

    release.await_pods(2)
    release.await_admitted("/validate")
    before = release.served()

    with release.traffic() as traffic:
        release.run_cron_job("--force")
        release.await_pods(2)

    assert traffic.failures == []
    assert traffic.successes > 0
    assert release.served() == {release.secret()["tls.crt"].decode()} != before
