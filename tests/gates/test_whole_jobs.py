"""No gate passes unless the whole job did."""

import json
import shutil
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from audit_support import need_engine
from import_support import tree
from sigscope import load_results
from sigscope.targets.fingerprint import code_fingerprint
from sigscope.targets.resolve import resolve
from support import scratch_folder, shell_script, sigscope

# Set 3 leaves its key on the stack if LEAKY, and the set that KILL_AT names signals sigscope.
KERNEL = """#include "sigscope_kernel.h"
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>
__attribute__((constructor)) static void stop(void) {
    if (getenv("KILL_AT") && atoi(getenv("KILL_AT")) == SET) {
        kill(getppid(), atoi(getenv("SIGNAL")));
        _exit(0);
    }
}
void sigscope_kernel(uint8_t *out, const uint8_t *secret, const uint8_t *input, size_t size) {
    volatile uint8_t copy[32];
    for (int i = 0; i < 32 * (LEAKY && SET == 3); i++) copy[i] = secret[i];
    out[0] = input[0];
}
"""
SETS = "".join(f'[sets.s{n}]\ndefines = ["SET={n}"]\n' for n in range(1, 5))
MANIFEST = f'sources = ["k.c"]\n[audit.kernel]\n{SETS}'


def project(folder, *, leaky=False):
    folder.mkdir(exist_ok=True)
    (folder / "k.c").write_text(f'#define LEAKY {leaky:d}\n/* "rounds.txt" */\n{KERNEL}')
    (folder / "rounds.txt").write_text("1")
    (folder / "sigscope.toml").write_text(MANIFEST)
    return folder


def shard(folder, place, path, *options, **expectations):
    command = ("audit", folder, "--engine", "residue", "--runs", 1, "--shard", place)
    return sigscope(*command, "--json", path, *options, **expectations)


@dataclass(frozen=True)
class Part:
    path: Path
    leaky: bool
    index: int
    finished: bool


@pytest.fixture(scope="module")
def parts():
    """Real runs of two shards, on clean and on leaky code. Some are killed in their first task or
    their second, over the file of a run that passed."""
    need_engine("residue")
    top, made = scratch_folder(), []
    for leaky in (False, True):
        folder = project(top / "code", leaky=leaky)
        for index in (1, 2):
            for kill_at, signal in ((0, 0), (index, 9), (index + 2, 9 if index == 2 else 15)):
                path = top / f"{len(made)}.json"
                if made:
                    shutil.copy(made[0].path, path)
                env = {"KILL_AT": kill_at, "SIGNAL": signal}
                status = {0: int(leaky and index == 1), 9: -9, 15: 130}[signal]
                shard(folder, f"{index}/2", path, env=env, status=status)
                made.append(Part(path, leaky, index, finished=not signal))
    return made


def test_a_killed_run_keeps_its_finished_rows(parts):
    targets = [[row.target for row in load_results(part.path).audits] for part in parts[:6]]
    assert targets == [["s1", "s3"], [], ["s1"], ["s2", "s4"], [], ["s2"]]


@settings(max_examples=60)
@given(data=st.data())
def test_no_mishap_with_files_makes_a_job_pass(parts, data):
    leaky = data.draw(st.booleans())
    chosen = [part for part in parts if part.finished and part.leaky == leaky]
    folder, cuts = scratch_folder(), {}
    for mishap in data.draw(st.lists(st.sampled_from(["drop", "add", "swap", "cut"]), max_size=3)):
        place = data.draw(st.integers(0, len(chosen) - 1))
        if mishap == "cut":
            cuts[place] = data.draw(st.floats(0, 0.999))
        elif mishap == "drop" and len(chosen) > 1:
            del chosen[place]
        else:
            chosen[place : place + (mishap == "swap")] = [data.draw(st.sampled_from(parts))]
    files = [folder / f"{place}.json" for place in range(len(chosen))]
    for place, (part, file) in enumerate(zip(chosen, files, strict=True)):
        content = part.path.read_bytes()
        file.write_bytes(content[: int(len(content) * cuts.get(place, 1))])
    damaged = any(place < len(chosen) for place in cuts)
    whole = {part.index for part in chosen if part.finished} == {1, 2}
    passed = whole and not damaged and not any(part.leaky for part in chosen)
    status = sigscope("merge", *files, "--out", folder / "all", status=None).returncode
    assert (status == 0) == passed
    if not damaged:
        sigscope("merge", folder / "all", "--out", folder / "again", status=status)


def test_shards_merge_only_if_they_are_alike(parts, tmp_path):
    """Another checkout and its logs change nothing."""
    folder, second = project(tmp_path / "elsewhere"), tmp_path / "elsewhere/part-2.json"
    (folder / "slurm-7.out").write_text("hello")

    def merged(*options, status):
        shard(folder, "2/2", second, *options)
        return sigscope("merge", parts[0].path, second, "--out", "-", status=status).stderr

    merged(status=0)
    assert "differ in their options" in merged("--seed", 2, status=3)
    other = shell_script(tmp_path / "cc", '[ "$1" = --version ] && echo gcc 99 || exec cc "$@"')
    assert "differ in their compiler" in merged("--cc", other, status=3)
    (folder / "rounds.txt").write_text("9")
    assert "differ in their code" in merged(status=3)


@pytest.mark.parametrize(
    "name", ["gen", "helper.py", "params.json", "tables/a.tab", ".config", "meson.build"]
)
def test_the_code_of_a_job_includes_what_its_scripts_read(tmp_path, name):
    files = {
        "Makefile": "-include .config\nall: $(wildcard tables/*.tab)\n\t./gen >part.json\n",
        "gen": "#!/usr/bin/env python3\nimport helper",
        "helper.py": "open('params.json')",
    }
    folder = tree(project(tmp_path), {name: "1"} | files)
    before = code_fingerprint(targets := resolve([str(folder)]))
    tree(folder, {"part.json": '{"format": 1}', "notes.txt": "hello"})
    assert code_fingerprint(targets) == before
    tree(folder, {name: files.get(name, "") + "\n2"})
    assert code_fingerprint(targets) != before


def write(path, **document):
    path.write_text(json.dumps({"format": 1} | document))
    return path


def test_shards_of_the_first_release_must_share_a_revision(tmp_path):
    def part(index, revision):
        row = {"target": "t", "op": "sign", "engine": "taint", "verdict": "pass"}
        return write(
            tmp_path / f"{index}.json",
            runs={f"r{index}": {"shard": {"index": index, "count": 2, "job": "j"}}},
            builds={"b": {"revision": revision}},
            audits=[row | {"run": f"r{index}", "build": "b"}],
        )

    sigscope("merge", part(1, "a"), part(2, "a"), "--out", "-")
    sigscope("merge", part(1, "a"), part(2, "b"), "--out", "-", status=3)


def figure(target):
    row = {"target": target, "op": "sign", "counter": "instructions"}
    return row | {"median": 9, "mean": 9, "samples": [9] * 5, "batches": [5]}


def test_an_audit_report_of_no_audit_is_inconclusive(tmp_path):
    bench = write(tmp_path / "bench.json", benchmarks=[figure("mine")])
    sigscope("merge", bench, "--out", tmp_path / "all.json")
    sigscope("merge", bench, "--out", tmp_path / "all.json", "--sarif", "-", status=3)


CRASH = {"target": "mine", "kind": "crash", "detail": "it crashed"}
FAILED_CHECK = {"target": "mine", "name": "bit-flips", "verdict": "fail"}


@pytest.mark.parametrize(
    ("old", "new", "status"),
    [
        ({}, {}, 0),
        ({}, {"benchmarks": [figure("other")], "failures": [CRASH]}, 1),
        ({}, {"benchmarks": [], "failures": [CRASH]}, 1),
        ({}, {"checks": [FAILED_CHECK]}, 1),
        ({}, {"runs": {"r": {"partial": True}}}, 3),
        ({"benchmarks": [figure("other")], "failures": [CRASH]}, {}, 3),
    ],
)
def test_compare_keeps_what_its_files_record(tmp_path, old, new, status):
    usual = {"benchmarks": [figure("mine")]}
    files = write(tmp_path / "old", **usual | old), write(tmp_path / "new", **usual | new)
    said = sigscope("compare", *files, "--fail-if-slower", "3%", "--json", "-", status=status)
    assert all(row["a"] == row["b"] for row in json.loads(said.stdout)["comparisons"])
