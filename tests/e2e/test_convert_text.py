"""What `convert` does to the text that it is given."""

import json
import subprocess

import pytest
from operator_manifests import (
    annotated,
    configuration,
    convert,
    entry,
    operator,
    run_convert,
    text_of,
)

from harness import need, objects
from harness.api import CRD, VALIDATING

ODD = """\
--- # a comment
kind:   ConfigMap
apiVersion: 'v1'
metadata: {name: odd, labels: {a: b, a: c}}
data:
    text: >+
        folded

...
---
# only a comment
"""
PLAIN = text_of(operator())


def test_documents_that_need_no_change_come_out_byte_for_byte(tool):
    last = "---\nkind: Secret\napiVersion: v1\nmetadata: {name: no-final-newline}"
    out = run_convert(tool, ODD + PLAIN + last).out
    assert out.startswith(ODD + text_of(operator()[:1]))
    assert out.endswith(last)


def test_the_output_is_the_same_every_time_and_converts_to_itself(tool):
    once = run_convert(tool, PLAIN, "--policies").out
    assert run_convert(tool, PLAIN, "--policies").out == once
    again = run_convert(tool, once, "--policies")
    assert again.out == once
    assert "nothing to convert" in again.err


@pytest.mark.parametrize("text", [ODD, '{"kind": "ConfigMap"}\n{"kind": "Secret"}'])
def test_input_with_nothing_to_convert_passes_through(tool, text):
    assert run_convert(tool, text).out == text


@pytest.mark.parametrize("text", ["", "\n", "null\n", "{}", "---\n# nothing\n---\n"])
def test_empty_input_is_an_error(tool, text):
    assert "the input is empty" in run_convert(tool, text, expect=1).err


@pytest.mark.parametrize(
    "saved",
    [
        b"\xef\xbb\xbf" + PLAIN.encode(),
        PLAIN.replace("\n", "\r\n").encode(),
        PLAIN.replace("\n", "\r").encode(),
        PLAIN.replace("\n", "\r\n").encode("utf-16"),
        b"\xfe\xff" + PLAIN.encode("utf-16-be"),
        PLAIN.replace("---", "\ufeff---").encode(),
        PLAIN.replace("---\n", "---\n\ufeff").encode(),
        PLAIN.replace("---\n", "---\n# caf\xe9\n").encode("cp1252"),
        "\n".join(json.dumps(each, indent="\t") for each in operator()).encode(),
    ],
    ids=["BOM", "CRLF", "CR", "UTF-16", "UTF-16BE", "cat", "joined files", "Windows-1252", "JSON stream"],
)
def test_a_file_as_people_save_it_gives_the_same_objects(tool, saved):
    assert sorted(map(str, convert(tool, saved).documents)) == sorted(
        map(str, convert(tool, PLAIN).documents)
    )


def test_a_megabyte_of_json_lines_converts(tool):
    maps = [objects.new("ConfigMap", f"map-{number}", data={"a": "b"}) for number in range(12_000)]
    text = "".join(json.dumps(each) + "\n" for each in [*maps, *operator()])
    assert len(text) > 1e6
    assert run_convert(tool, text).out.count("\n---\n") == len(maps) + len(convert(tool, PLAIN).documents) - 1


@pytest.mark.parametrize("dump", [lambda item: text_of([item]), json.dumps])
def test_it_looks_inside_lists(tool, dump):
    crd = annotated(objects.crd("example.com", entry()["clientConfig"]))
    converted = convert(tool, dump({"apiVersion": "v1", "kind": "List", "items": [*operator(), crd]}))
    items = converted.one("List")["items"]
    assert [each["kind"] for each in items] == ["Deployment", VALIDATING, CRD]
    assert items[2]["spec"] == crd["spec"]
    assert converted.flag("--crd") == ["widgets.example.com"]


def test_files_and_directories_are_one_input(tool, tmp_path):
    for index, item in enumerate(operator()):
        (tmp_path / f"{index}.yaml").write_text(text_of([item]).removeprefix("---\n").rstrip())
    wanted = convert(tool, PLAIN).documents
    assert convert(tool, "", tmp_path).documents == wanted
    assert convert(tool, "", *sorted(tmp_path.iterdir())).documents == wanted


def test_an_edited_document_keeps_its_opening_comment_and_every_meaning(tool):
    plain = configuration(entry(resource="services"))
    target = text_of([annotated(configuration(*plain["webhooks"]))]).replace(
        "---\n", "---\n# Source: hook.yaml\n"
    )
    target += "odd: {mode: 0644, up: off, quoted: '0644', none: ~, e: 1.0e+3}\n"
    converted = convert(tool, text_of(operator()[:3]) + target)
    assert converted.one(VALIDATING) == plain | {"odd": objects.from_yaml(target)[0]["odd"]}
    assert "---\n# Source: hook.yaml\n" in converted.text


def test_large_documents_convert(tool):
    crd = annotated(objects.crd("example.com", entry()["clientConfig"]))
    fields = "".join(f"          f{number}: {{type: string}}\n" for number in range(300_000))
    large = text_of([crd]).replace(
        "        type: object\n", f"        type: object\n        properties:\n{fields}"
    )
    dashboard = (
        text_of([objects.new("ConfigMap", "dashboard")]) + "data:\n  a: |\n" + '    "a": "b",\n' * 70_000
    )
    out = run_convert(tool, PLAIN + large + dashboard).out
    assert out.count(fields) == 2
    assert out.endswith(dashboard)


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        ("a: [\nb: }\n", "standard input:{second}: not YAML"),
        ("Error: chart not found\n", "standard input:{marker}: this is no Kubernetes object"),
        (
            "kind: Certificate\napiVersion: cert-manager.io/v1\nspec: {secretName: [a]}\n",
            "/spec/secretName has the wrong",
        ),
    ],
)
def test_bad_input_is_named_by_its_line_in_the_whole_input(tool, bad, message):
    marker = PLAIN.count("\n") + 1
    result = run_convert(tool, f"{PLAIN}---\n{bad}", expect=1)
    assert result.out == ""
    assert message.format(marker=marker + 1, second=marker + 2) in result.err


def test_it_converts_what_kustomize_prints(tool, tmp_path):
    (tmp_path / "all.yaml").write_text(PLAIN)
    (tmp_path / "kustomization.yaml").write_text("namespace: demo\nresources: [all.yaml]\n")
    rendered = subprocess.check_output([need.program("kubectl"), "kustomize", tmp_path])
    assert convert(tool, rendered, namespace="").args() == convert(tool, PLAIN).args()


def test_an_issuers_file_alone_never_takes_the_place_of_the_piped_manifests(tool, tmp_path):
    server, issuer, *others = operator()
    (tmp_path / "issuer.yaml").write_text(text_of([issuer]))
    assert (
        "name it too, as `-`" in run_convert(tool, [server, *others], tmp_path / "issuer.yaml", expect=2).err
    )
    assert (
        convert(tool, [server, *others], "-", tmp_path / "issuer.yaml").documents
        == convert(tool, PLAIN).documents
    )


def test_a_json_document_that_needs_no_change_keeps_its_bytes(tool):
    text = '{"kind":  "ConfigMap"}\n'
    assert run_convert(tool, text + PLAIN).out.startswith(f"---\n{text}---\n")


def test_a_template_is_pointed_out(tool):
    assert "render it first" in run_convert(tool, "kind: A\n{{- if .Values.a }}\nb: c\n", expect=1).err
