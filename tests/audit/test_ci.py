"""The command, its report files, shards, merging and the GitHub Action."""

import json
import os
import shutil
import subprocess
import sys
import textwrap
from pathlib import Path
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st

from audit_support import need_engine
from sigscope.audit.matrix import LEVELS
from sigscope.audit.reports.junit import junit
from sigscope.audit.reports.markdown import markdown
from sigscope.audit.reports.sarif import sarif
from sigscope.audit.tasks import default_engines
from sigscope.audit.verdicts import audit_status, fail_unused_rules
from sigscope.results.merge import merge_results, missing_shards
from sigscope.results.model import Results
from sigscope.shards import ShardChoice
from sigscope.targets.resolve import resolve_one
from support import PROJECT, need_tool, sigscope


def part(index, count=2, **row):
    name = f"run{index}"
    audit = {"target": "t", "op": "sign", "engine": "taint", "verdict": "pass", "summary": "1 key"}
    return Results(
        runs={name: {"shard": {"index": index, "count": count, "job": "j"}}},
        audits=[audit | {"run": name} | row],
    )


def test_a_leak_reaches_every_report(tmp_path):
    need_engine("taint")
    arguments = ("ct-tests/leaks/table.c", "--engine", "Taint", "--runs", 1, "--out", tmp_path)
    printed = sigscope("audit", *arguments, status=1, cwd=PROJECT).stdout
    rows = json.loads((tmp_path / "audit.json").read_text())["audits"]
    assert [(row["op"], row["verdict"]) for row in rows] == [("keygen", "pass"), ("sign", "leak")]
    line = rows[1]["findings"][0]["line"]
    for text in (printed, (tmp_path / "audit.md").read_text()):
        assert f"ct-tests/leaks/table.c:{line}: an address" in text
        assert "[[audit.allow_line]]" in text
    [result] = json.loads((tmp_path / "audit.sarif").read_text())["runs"][0]["results"]
    assert result["locations"][0]["physicalLocation"] == {
        "artifactLocation": {"uri": "ct-tests/leaks/table.c"},
        "region": {"startLine": line},
    }
    assert ElementTree.parse(tmp_path / "audit.xml").getroot().get("failures") == "1"


@pytest.mark.slow
def test_matrix_in_shards_finds_the_compilers_branch(tmp_path):
    need_engine("taint")
    need_tool("clang-19")
    source = tmp_path / "expand.c"
    text = (PROJECT / "ct-tests/leaks/clangover.c").read_text()
    source.write_text(text.replace("__attribute__((minsize))", ""))
    files = [tmp_path / f"{index}.json" for index in (1, 2)]
    options = ("--engine", "taint", "--matrix", "--cc", "clang-19", "--runs", 1)
    for index, file in enumerate(files, 1):
        sigscope("audit", source, *options, "--shard", f"{index}/2", "--json", file, status=None)
    printed = sigscope("merge", *files, "--out", tmp_path / "all.json", status=1).stdout
    rows = json.loads((tmp_path / "all.json").read_text())["audits"]
    grid = {r["cell"]["level"]: r["verdict"] for r in rows if r["cell"] and r["op"] == "sign"}
    assert set(grid) == set(LEVELS)
    assert (grid["-O0"], grid["-Os"]) == ("pass", "leak")
    assert "-O2 scalar" in printed


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--engine", "tiant"], "Did you mean taint?"),
        (["--shard", "0/4"], "such as 1/4"),
        (["--engine", "residue", "--matrix"], "Add taint"),
    ],
)
def test_wrong_calls(arguments, words):
    assert words in sigscope("audit", PROJECT / "tests/toy", *arguments, status=2).stderr


def test_residue_is_off_by_default_for_outside_code(toy):
    assert default_engines(resolve_one(str(toy()))) == ["taint", "timing"]
    assert "residue" in default_engines(resolve_one("biscuit-128f/ref"))


@given(st.integers(0, 40), st.integers(1, 12))
def test_shards_share_out_all_the_work_once(tasks, count):
    shares = [ShardChoice(index + 1, count).select(range(tasks)) for index in range(count)]
    assert sorted(task for share in shares for task in share) == list(range(tasks))
    assert max(map(len, shares)) - min(map(len, shares)) <= 1


def test_merge_names_missing_shards_and_does_not_pass(tmp_path):
    files = [tmp_path / f"{index}.json" for index in (1, 3)]
    for index, file in zip((1, 3), files, strict=True):
        file.write_text(part(index, 4).model_dump_json())
    out, report = tmp_path / "all.json", tmp_path / "all.xml"
    finished = sigscope("merge", *files, *files, "--out", out, "--junit", report, status=3)
    assert "lacks shard 2/4, 4/4" in finished.stderr
    assert len(json.loads(out.read_text())["audits"]) == 2
    assert ElementTree.parse(report).getroot().get("errors") == "1"


def test_merge_keeps_apart_machines_that_share_an_id():
    row = {"target": "t", "op": "sign", "engine": "taint", "verdict": "pass", "machine": "m"}
    parts = [Results(machines={"m": {"cpu": cpu}}, audits=[row], later=[cpu]) for cpu in "aba"]
    merged = merge_results(parts)
    assert [merged.machines[each.machine].cpu for each in merged.audits] == ["a", "b"]
    assert merged.later == ["a", "b"]


@pytest.mark.parametrize(("fires_elsewhere", "status"), [(True, 0), (False, 2)])
def test_unused_rules_are_judged_when_all_shards_are_in(fires_elsewhere, status):
    rule = {"source": "manifest", "what": "w", "reason": "r", "rule": "1", "fired": False}
    first = part(1, declassifications=[rule])
    fail_unused_rules(first)
    assert audit_status(first) == 0
    merged = merge_results([first, part(2, declassifications=[rule | {"fired": fires_elsewhere}])])
    fail_unused_rules(merged)
    assert not missing_shards(merged)
    assert audit_status(merged) == status


def test_users_text_stays_text():
    hostile = "a|b <x> ``` [l](u) \x1b[2J \0"
    finding = {"kind": "branch", "file": "my dir/#a.c", "line": 3, "text": hostile}
    results = part(1, 1, target=hostile, verdict="leak", findings=[finding])
    case = ElementTree.fromstring(junit(results, []).encode()).find(".//testcase")
    assert case.get("classname").startswith("a|b <x>")
    text = markdown(results, [])
    assert r"| a\|b \<x\> \`\`\` \[l\](u)" in text
    assert "````text" in text
    assert "\x1b" not in text
    assert '"uri": "my%20dir/%23a.c"' in sarif(results, [])


def test_inconclusive_never_looks_like_a_pass():
    results = part(1, 1, verdict="inconclusive", reason="blind")
    assert ElementTree.fromstring(junit(results, []).encode()).get("errors") == "1"
    assert not json.loads(sarif(results, []))["runs"][0]["invocations"][0]["executionSuccessful"]
    assert markdown(results, []).startswith("## Constant-time audit: inconclusive")


def test_example_workflow_passes_actionlint(tmp_path):
    (tmp_path / ".git").mkdir()
    for source, folder in (
        ("action.yml", "third_party/sigscope"),
        ("examples/github/constant-time.yml", ".github/workflows"),
    ):
        (tmp_path / folder).mkdir(parents=True)
        shutil.copy(PROJECT / source, tmp_path / folder)
    subprocess.run([need_tool("actionlint")], cwd=tmp_path, check=True)


def test_the_actions_script_audits_and_merges(tmp_path):
    need_engine("residue")
    script = textwrap.dedent((PROJECT / "action.yml").read_text().rpartition("run: |\n")[2])
    shutil.copy(PROJECT / "ct-tests/leaks/residue.c", tmp_path / "my $(leak).c")

    def step(**inputs):
        environment = os.environ | dict.fromkeys(["TARGETS", "OPTIONS", "SHARD", "MERGE"], "")
        environment |= {"GITHUB_OUTPUT": "output", "GITHUB_STEP_SUMMARY": "summary", **inputs}
        environment["PATH"] = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
        command = ["bash", "-eo", "pipefail", "-c", script]
        return subprocess.run(command, cwd=tmp_path, env=environment, check=False).returncode

    options = "--engine residue --cflags '-O2 -DA'"
    assert step(TARGETS="my $(leak).c\r\n\n", OPTIONS=options, SHARD="1/1", OUT="shards/1") == 1
    assert step(MERGE="shards", OUT="all") == 1
    assert (tmp_path / "output").read_text() == "verdict=leak\n" * 2
    assert (tmp_path / "summary").read_text().count("## Constant-time audit: leak") == 2
