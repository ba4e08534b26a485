"""`bench --breakdown`, on targets whose shares and floors are known."""

import json

import pytest

from sigscope.breakdown import DEFAULT_PATTERNS, Pair, floor_of, part_of
from sigscope.results.audit import Frame
from support import sigscope

SPIN = """
#define SPIN(name) __attribute__((noipa)) static void name(long turns) { \\
    while (turns--) __asm__ volatile(".rept 16; nop; .endr"); }
SPIN(grind) SPIN(gf_mul) SPIN(shuffle)
"""
FLOOR = """
void sigscope_keccak_counts(unsigned long counts[2], int op, unsigned long message_bytes) {
    counts[0] = 40 * op, counts[1] = message_bytes;
}
unsigned sigscope_keccak_run(void *states, unsigned number, unsigned long repeats) {
    grind(number < 2 ? 100 * repeats : 0);
    return number == 0 ? 1 : number == 1 ? 4 : 0;
}
"""


def breakdowns(target, tmp_path, *more, status=0):
    path = tmp_path / "result.json"
    shown = sigscope(
        "bench", target, "--breakdown", "--runs", 3, "--json", path, *more, status=status
    )
    rows = json.loads(path.read_text())["benchmarks"]
    return {row["op"]: row.get("breakdown") for row in rows}, shown


def test_shares_follow_the_manifest_and_the_defaults(toy, tmp_path):
    work = {"keygen": "grind(100000);", "sign": "gf_mul(100000);", "verify": "shuffle(100000);"}
    folder = toy(prelude=SPIN, **work)
    with (folder / "sigscope.toml").open("a") as manifest:
        manifest.write('\n[breakdown]\nhashing = ["GRI*"]\n')
    found, shown = breakdowns(folder, tmp_path)
    for op, part in (("keygen", "hashing"), ("sign", "field"), ("verify", "rest")):
        assert found[op]["shares"][part] > 0.8
        assert sum(found[op]["shares"].values()) == pytest.approx(1)
        assert found[op]["functions"][0]["function"] == work[op].partition("(")[0]
        assert found[op].get("floor") is None
    assert "No Keccak floor" in shown.stdout


def test_any_target_can_give_a_floor(toy, tmp_path):
    folder = toy(prelude=SPIN + FLOOR, sign="grind(2000);")
    found, shown = breakdowns(folder, tmp_path, "--message-bytes", 10)
    assert [(each["floor"]["wide"], each["floor"]["serial"]) for each in found.values()] == [
        (0, 10),
        (40, 10),
        (80, 10),
    ]
    assert "time / floor" in shown.stdout


def test_a_target_that_blocks_the_timer_gets_no_shares(toy, tmp_path):
    block = "sigset_t all; sigfillset(&all); sigprocmask(SIG_BLOCK, &all, 0);"
    folder = toy(prelude="#include <signal.h>", keygen=block)
    found, shown = breakdowns(folder, tmp_path, "--budget", 0.2)
    assert found["sign"].get("shares", {}) == {}
    assert "no sample fell inside a call" in shown.stderr


def test_the_floor_takes_the_cheapest_lane_and_the_cheapest_single_permutation():
    costs = [(1, 900.0), (1, 600.0), (8, 800.0)]
    floor = floor_of([Pair(count, 100, 10, costs) for count in (16000, 24000, 160000)], "tsc")
    assert (floor.wide_cost, floor.serial_cost, floor.total, floor.ratio) == (100, 600, 16000, 1.5)
    assert floor_of([Pair(5, 100, 10, [(4, 800.0)])], "tsc") is None
    assert floor_of([Pair(5, 0, 0, costs)], "tsc") is None


def test_the_innermost_match_decides():
    intrinsic = Frame(function="_mm_xor_si128", file="/usr/include/emmintrin.h")
    product, sponge = Frame(function="mul", file="src/gf256.h"), Frame(function="SHAKE128")
    assert part_of([intrinsic, product, sponge], DEFAULT_PATTERNS) == "field"
    assert part_of([intrinsic, sponge, product], DEFAULT_PATTERNS) == "hashing"
    assert part_of([intrinsic], DEFAULT_PATTERNS) == "rest"


# Wide and serial permutations of keygen, sign and verify, for a message of 32 bytes.
PERMUTATIONS = {
    "128f": [(0, 42), (3556, 454), (3332, 448)],
    "128s": [(0, 42), (18414, 1319), (18216, 1314)],
    "192f": [(0, 126), (6360, 1078), (6000, 1067)],
    "192s": [(0, 126), (31975, 2851), (31675, 2843)],
    "256f": [(0, 250), (8427, 1978), (7950, 1961)],
    "256s": [(0, 250), (42207, 5093), (41811, 5080)],
}


@pytest.mark.parametrize(
    "name",
    [
        name if name == "128f" else pytest.param(name, marks=pytest.mark.slow)
        for name in PERMUTATIONS
    ],
)
def test_lanes_counts_the_permutations_of_the_format(name, tmp_path):
    found, _ = breakdowns(f"biscuit-{name}/lanes", tmp_path, "--budget", 0.5)
    floors = [each["floor"] for each in found.values()]
    assert [(floor["wide"], floor["serial"]) for floor in floors] == PERMUTATIONS[name]
    assert found["sign"]["functions"][0]["part"] == "hashing"
