"""`bench --breakdown`, on targets whose shares and floors are known."""

import json

import pytest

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


NESTED = """
#define INLINE static inline __attribute__((always_inline)) void
#define CALLED __attribute__((noipa)) static void
/* addr2line can lose an inlined frame that spans just what its caller does. */
#define STEP __asm__ volatile("nop");
INLINE idle(void) { for (long i = 0; i < 100000; i++) __asm__ volatile(".rept 16; nop; .endr"); }
INLINE SHAKE128(void) { STEP idle(); STEP }
#include "gf256.h"
CALLED SHAKE256(void) { STEP mul(); STEP }
CALLED plain(void) { STEP idle(); STEP }
"""
GF256_H = "INLINE mul(void) { STEP idle(); STEP }\nCALLED sample(void) { STEP SHAKE128(); STEP }\n"


def test_the_innermost_match_decides(toy, tmp_path):
    folder = toy(prelude=NESTED, keygen="SHAKE256();", sign="sample();", verify="plain();")
    (folder / "gf256.h").write_text(GF256_H)
    found, _ = breakdowns(folder, tmp_path)
    for op, part in (("keygen", "field"), ("sign", "hashing"), ("verify", "rest")):
        assert found[op]["shares"][part] > 0.8


# Wide and serial permutations of keygen, sign and verify, for a message of 32 bytes.
PERMUTATIONS = {
    "128f": [(0, 42), (3556, 454), (3332, 448)],
    "128s": [(0, 42), (18414, 1319), (18216, 1314)],
    "192f": [(0, 126), (6360, 1078), (6000, 1067)],
    "192s": [(0, 126), (31975, 2851), (31675, 2843)],
    "256f": [(0, 250), (8427, 1978), (7950, 1961)],
    "256s": [(0, 250), (42207, 5093), (41811, 5080)],
}


@pytest.mark.slow
@pytest.mark.parametrize("name", PERMUTATIONS)
def test_lanes_counts_the_permutations_of_the_format(name, tmp_path):
    found, _ = breakdowns(f"biscuit-{name}/lanes", tmp_path)
    floors = [each["floor"] for each in found.values()]
    assert [(floor["wide"], floor["serial"]) for floor in floors] == PERMUTATIONS[name]
    assert found["sign"]["functions"][0]["part"] == "hashing"
