import os
import re
import subprocess
import time

import pytest

from sigscope import load_results
from support import COMMAND, results_of, sigscope

MANIFEST = """
sources = ["*.c"]
scheme = "Toy"
defines = ["PARTIES={N}"]
[security]
challenges = ["1/N"]
[sets.toy-fast]
parameters = { level = 1, N = 16, tau = 32 }
[[families]]
pattern = "toy-n{N}-t{tau}"
like = "toy-fast"
"""
TARGETS = ["toy-n4-t64", "toy-fast", "toy-n256-t16"]
# Key generation lists its keys in the file KEYS, and waits for good once LOG holds STOP.
WATCHED = r"""
#include <unistd.h>
static void watch(const unsigned char *sk) {
    if (!getenv("KEYS")) return;
    char log[8192] = "";
    FILE *file = fopen(getenv("LOG"), "r");
    if (fread(log, 1, sizeof log - 1, file) && strstr(log, getenv("STOP"))) pause();
    fclose(file);
    file = fopen(getenv("KEYS"), "a");
    fprintf(file, "%02x%02x%02x%02x\n", sk[0], sk[1], sk[2], sk[3]);
    fclose(file);
}"""


@pytest.fixture
def family(toy):
    def make(**hooks):
        folder = toy("my toy", prelude=WATCHED, keygen="watch(sk);", **hooks)
        (folder / "sigscope.toml").write_text(MANIFEST)
        return [str(folder), "--parties", "4,16,256", "--runs", "10"]

    return make


def key_of(seed):
    """The start of a toy's key, by the runner's SplitMix64. Warm-up makes other keys too."""

    def mix(z):
        for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1)):
            z = (z ^ z >> shift) * factor % 2**64
        return z

    for _ in range(2):
        seed = mix((mix(seed) + 0x9E3779B97F4A7C15) % 2**64)
    return seed.to_bytes(8, "little")[:4].hex()


def signing(path):
    return {row.target: row for row in load_results(path).benchmarks if row.op == "sign"}


@pytest.fixture
def sweep(tmp_path):
    """Sweeps, and is interrupted after `stop` passes. Returns the passes and the seeds it used."""
    log, keys = tmp_path / "log", tmp_path / "keys"

    def run(arguments, stop=None):
        keys.write_text("")
        last = f"pass {stop} of"
        environment = os.environ | {"LOG": str(log), "KEYS": str(keys), "STOP": last}
        command = [*COMMAND, "sweep", *arguments, "--out", tmp_path / "out"]
        with log.open("w") as err, subprocess.Popen(command, stderr=err, env=environment) as child:
            while child.poll() is None and last not in log.read_text():
                time.sleep(0.02)
            child.terminate()
        assert child.returncode == (130 if stop else 0), log.read_text()
        passes = re.findall(r"pass (\d) of 5", log.read_text())
        return list(map(int, passes)), {s for s in range(1, 11) if key_of(s) in keys.read_text()}

    return run


def test_an_interrupted_sweep_does_only_the_passes_that_are_left(family, sweep, tmp_path):
    passes, early_seeds = sweep(family(), stop=2)
    assert passes == [1, 2]
    assert {path.name for path in (tmp_path / "out").iterdir()} == {
        "sweep.json",
        "sweep.json.partial",
    }
    passes, late_seeds = sweep(family())
    assert passes == [3, 4, 5]
    assert [path.name for path in (tmp_path / "out").iterdir()] == ["sweep.json"]
    rows = signing(tmp_path / "out/sweep.json")
    assert list(rows) == TARGETS
    assert all(row.batches == [2] * 5 and row.signature_bytes for row in rows.values())
    assert early_seeds >= {1, 2, 3, 4}
    assert late_seeds == set(range(5, 11))


@pytest.mark.slow
@pytest.mark.parametrize("change", ["code", "settings", "restart", "damage"])
def test_stale_samples_are_never_resumed(family, sweep, tmp_path, change):
    sweep(family(), stop=1)
    arguments = family(sign="volatile int idle = 1; (void)idle;" if change == "code" else "")
    arguments += {"settings": ["--message-bytes", "9"], "restart": ["--restart"]}.get(change, [])
    if change == "damage":
        (tmp_path / "out/sweep.json.partial").write_bytes(b'{"job": \xff')
    assert sweep(arguments, stop=1)[0] == [1]


@pytest.mark.slow
def test_a_sweep_runs_from_4_to_4096_parties(family):
    builds = results_of("sweep", family()[0], "--runs", 1).builds.values()
    assert [build.parameters["N"] for build in builds] == [2**depth for depth in range(2, 13)]


def test_shards_merge_into_the_whole_curve(family, tmp_path):
    parts = [tmp_path / f"sweep-{index}-of-2.json" for index in (1, 2)]
    for index in (1, 2):
        sigscope("sweep", *family(), "--shard", f"{index}/2", "--out", tmp_path)
    assert [list(signing(part)) for part in parts] == [TARGETS[::2], TARGETS[1:2]]
    sigscope("merge", *parts, "--out", tmp_path / "all.json")
    assert sorted(signing(tmp_path / "all.json")) == sorted(TARGETS)
    partial = sigscope("plot", parts[0], "--only", "none", "--out", tmp_path, status=2)
    assert "lacks shard 2/2" in partial.stderr


def test_a_point_whose_signature_fails_gets_no_figure(family, tmp_path):
    arguments = family(verify="if (PARTIES == 4) return -1;")
    sigscope("sweep", *arguments, "--json", tmp_path / "r.json", status=1)
    assert list(signing(tmp_path / "r.json")) == TARGETS[1:]


def test_too_few_repetitions_are_recorded_as_a_warning(family, tmp_path):
    sigscope("sweep", family()[0], "--parties", "4:10", "--runs", "1", cwd=tmp_path)
    (build,) = load_results(tmp_path / "reports/local/sweep.json").builds.values()
    assert build.warnings == ["It misses 2^128. A forgery takes 2^20.0 hash calls."]


@pytest.mark.slow
def test_biscuits_sizes_are_those_of_verified_signatures(tmp_path):
    path = tmp_path / "r.json"
    sigscope("sweep", "biscuit/hypercube", "--parties", "32:28,37:27", "--runs", 2, "--json", path)
    sizes = {target: row.signature_bytes for target, row in signing(path).items()}
    assert sizes == {"biscuit-128f/hypercube": 7544, "biscuit-128-n37-t27/hypercube": 7710}
