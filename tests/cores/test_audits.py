"""The taint engine on emulated cores."""

import pytest

from audit_support import audit_with, found, kernel, kernel_outcome, planted
from cores_support import CORES, by_function, functions, on, thumb
from support import CT_TESTS, IMPL, PROJECT, TOY, need_tool, refusal, results_of

M4 = "cortex-m4"
QUICK = ("--search", 0, "--runs", 1)
LINE_OF = {
    "shift": 5,
    "product": 9,
    "widening_product": 13,
    "less_mask": 17,
    "leading_zeros": 21,
    "quotient": 25,
}
INLINE_BRANCHES = {"shift": "branch", "less_mask": "branch"}
LEAKS = {
    M4: {},
    "cortex-m0": dict.fromkeys(LINE_OF, "division") | INLINE_BRANCHES,
    "rv32": dict.fromkeys(("leading_zeros", "quotient"), "division") | INLINE_BRANCHES,
    "aarch64": {},
}


def verdicts(results):
    return {name: row.verdict for name, row in by_function(results.audits).items()}


@pytest.mark.parametrize("core", CORES)
def test_each_core_has_its_own_leaks_at_their_lines(core):
    results = results_of(
        "audit", CT_TESTS / "cores", *on(core), *QUICK, cwd=PROJECT, status=int(bool(LEAKS[core]))
    )
    assert verdicts(results) == {
        name: "leak" if name in LEAKS[core] else "pass" for name in LINE_OF
    }
    for name, row in by_function(results.audits).items():
        assert {each.place for each in row.findings} <= {
            f"ct-tests/cores/arithmetic.c:{LINE_OF[name]}"
        }
        assert name not in LEAKS[core] or LEAKS[core][name] in {each.kind for each in row.findings}


def test_a_rule_on_a_branch_leaves_the_arithmetic_that_a_routine_does(tmp_path):
    lines = {
        "if (words[0] % 3329 < 3000) sink = 1;": "division",
        "if ((uint64_t)words[1] * words[2] >> 32 < 3000) sink = 2;": "division",
        "if ((float)words[3] < 0.5f) sink = 3;": "float",
    }
    body = "const uint32_t *words = (const uint32_t *)secret;\n"
    body += "".join(f"{line} /* LEAK: {kind} */\n" for line, kind in lines.items())
    rules = "".join(
        f'[[audit.allow_line]]\nfunction = "*"\ntext = "{line}"\nreason = "a rejection"\n'
        for line in lines
    )
    folder = kernel(tmp_path, body, manifest=rules)
    outcome = kernel_outcome(folder, "taint", *on("cortex-m0"), *QUICK)
    assert found(outcome) == planted(folder / "kernel.c")
    assert outcome.findings[0].detail == "in the routine __aeabi_uidivmod"


@pytest.mark.slow
def test_the_matrix_finds_the_division_that_gcc_makes_at_os():
    results = results_of(
        "audit", f"{CT_TESTS}/cores:quotient", *on(M4), "--matrix", *QUICK, status=1
    )
    leaking = [row for row in results.audits if row.verdict == "leak"]
    assert ("gcc", "-Os") in {(row.cell.compiler.split()[0], row.cell.level) for row in leaking}
    assert {each.kind for row in leaking for each in row.findings} == {"division"}
    assert {row.verdict for row in results.audits} == {"leak", "pass"}


ASSEMBLY = {
    "rare": ("ldr r1, [r0]; cbz r1, 1f; nop; 1: bx lr", "leak"),
    "select": ("ldr r1, [r0]; cmp r1, #0; it ne; movne r2, r3; bx lr", "pass"),
    "maybe_load": ("ldr r1, [r0]; cmp r1, #0; it eq; ldreq r2, [r0]; bx lr", "leak"),
    # The move never runs, yet that it did not is secret.
    "skipped": (
        "ldr r1, [r0]; movs r2, #0; cmp r1, #0; it eq; moveq r2, #4; ldr r2, [r0, r2]; bx lr",
        "leak",
    ),
    "through_fpu": (
        "vldm r0, {s0-s3}; vmov r1, s3; and r1, r1, #4; ldr r1, [r0, r1]; bx lr",
        "leak",
    ),
    "shared_word": (
        "ldrh r1, [r0]; movs r2, #1; orr r1, r2, r1, lsl #16; uxth r1, r1;"
        "cbz r1, 1f; nop; 1: bx lr",
        "pass",
    ),
    "no_rule": ("mrs r1, primask; bx lr", "inconclusive"),
}


def test_it_blocks_rare_branches_and_an_instruction_with_no_rule(tmp_path):
    source = thumb(**{name: body for name, (body, _) in ASSEMBLY.items()})
    folder = functions(tmp_path, "f.S", source, {name: ["secret[16]"] for name in ASSEMBLY})
    results = results_of("audit", folder, *on(M4), *QUICK, status=1)
    assert verdicts(results) == {name: verdict for name, (_, verdict) in ASSEMBLY.items()}
    rows = by_function(results.audits)
    assert any("IT blocks" in gap for gap in rows["select"].coverage.gaps)
    assert any("Technical Reference Manual" in gap for gap in rows["shared_word"].coverage.gaps)


RULED = """
#include <stdint.h>
#include "marks.h"
volatile int sink, table[256];
__attribute__((noinline)) void digest(const uint8_t *in, unsigned long long n, uint8_t *out,
                                      uint8_t *other) {
    out[0] = in[0] + n, other[0] = in[1];
}
__attribute__((noinline)) uint64_t parity(const uint8_t *in) {
    return (in[0] & 1) | (uint64_t)(in[1] & 1) << 32;
}
void marked(const uint8_t *secret) {
    uint8_t bit = secret[0];
    SIGSCOPE_DECLASSIFY(&bit, 1, "it is public");
    if (bit) sink = 1;
}
void hidden(uint8_t *public) {
    SIGSCOPE_SECRET(public, 1);
    if (public[0]) sink = 1;
}
void ruled(const uint8_t *secret, int which) {
    uint8_t out[2];
    digest(secret, sink, out, out + 1);
    if (out[which]) sink = 1;
    if (parity(secret)) sink = 2;
    uint32_t low = secret[2];
    __asm__("" : "+r"(low)); /* Or gcc for aarch64 keeps no copy of it. */
    sink = table[low];
}
void searched(const uint8_t *secret, const uint8_t *public) {
    if (public[0] == 0x42 && secret[0]) sink = 1;
}
"""
RULES = """function = "ruled"
[[functions.{0}.audit.public_argument]]
function = "digest"
argument = 3
bytes = 1
reason = "public"
[[functions.{0}.audit.public_result]]
function = "parity"
reason = "public"
[[functions.{0}.audit.public_variable]]
function = "ruled"
variable = "low"
text = "sink = table[low];"
reason = "public"
"""


@pytest.mark.parametrize(
    "core", [M4, *(pytest.param(core, marks=pytest.mark.slow) for core in CORES if core != M4)]
)
def test_marks_rules_and_the_search_work_as_on_this_cpu(core, tmp_path):
    tables = {
        "marked": ["secret[4]"],
        "hidden": ["public[4]"],
        "covered": ["secret[4]", 0],
        "beside": ["secret[4]", 1],
        "searched": ["secret[4]", "public[4]"],
    }
    rules = {name: RULES.format(name) for name in ("covered", "beside")}
    folder = functions(tmp_path, "f.c", RULED, tables, **rules)
    (folder / "marks.h").write_text((IMPL / "common/marks.h").read_text())
    results = results_of("audit", folder, *on(core), "--runs", 1, "--search", 0.001, status=1)
    passing = {"marked", "covered"}
    assert verdicts(results) == {name: "pass" if name in passing else "leak" for name in tables}
    (mark,) = by_function(results.audits)["marked"].declassifications
    assert mark.reason == "it is public"


@pytest.mark.slow
@pytest.mark.parametrize("core", CORES)
@pytest.mark.parametrize("cc", ["gcc", "clang-19"])
@pytest.mark.parametrize("variant", ["lanes", "small"])
def test_biscuit_passes(core, cc, variant):
    need_tool(cc)
    results = results_of("audit", f"biscuit-128f/{variant}", *on(core), "--cc", cc, *QUICK)
    assert [row.verdict for row in results.audits] == ["pass", "pass"]


HIDING = """
#include <stdint.h>
#include <stdio.h>
#include <valgrind/memcheck.h>
volatile uint8_t sink, table[256];
void magic(const uint8_t *secret, const uint32_t *public) {
    if (public[1] == 0xdeadbeef) sink = table[secret[0]];
}
void round_magic(const uint8_t *secret, const uint32_t *public) {
    if (public[0] == 0xab000) sink = table[secret[0]];
}
void formatted(const uint8_t *secret, const uint32_t *public) { printf("%d\\n", secret[0]); }
void written(const uint8_t *secret, const uint32_t *public) { fwrite(secret, 1, 4, stdout); }
void greets(const uint8_t *secret, const uint32_t *public) {
    puts("100%");
    (void)VALGRIND_CHECK_MEM_IS_DEFINED(public, 8);
}
void asks(const uint8_t *secret, const uint32_t *public) {
    if (RUNNING_ON_VALGRIND) (void)VALGRIND_MAKE_MEM_UNDEFINED(public, 1);
    sink = table[public[0] & 255];
}
"""


@pytest.mark.parametrize(
    "core", [M4, *(pytest.param(core, marks=pytest.mark.slow) for core in CORES if core != M4)]
)
def test_no_magic_value_output_or_skipped_mark_hides_a_leak(core, tmp_path):
    wanted = dict.fromkeys(("magic", "round_magic", "written"), "leak") | {"greets": "pass"}
    wanted |= dict.fromkeys(("formatted", "asks"), "inconclusive")
    tables = {name: ["secret[4]", "public[8]"] for name in wanted}
    folder = functions(tmp_path, "f.c", HIDING, tables)
    results = results_of("audit", folder, *on(core), "--runs", 1, "--search", 0.001, status=1)
    assert verdicts(results) == wanted


LENGTHS = {
    "equal": "length == 777",
    "short": "length == 77",
    "long": "length == 50001",
    "range": "length > 2000 && length < 2100",
    "narrow": "(unsigned)length > 3000 && (unsigned)length < 3010",
    "either": "((unsigned)length == 555) & !table[0]",
}
LOOK_UP = "sink = table[secret[0]]; /* LEAK: address */\n"


@pytest.mark.slow
@pytest.mark.parametrize("core", CORES)
@pytest.mark.parametrize("cc", ["gcc", "clang-19"])
def test_the_search_finds_the_lengths_that_64_bit_comparisons_ask_for(core, cc, tmp_path):
    prelude = "".join(
        f"SGS_NOINLINE void is_{name}(const uint8_t *secret, unsigned long long length) {{\n"
        f"if ({test}) {LOOK_UP}}}\n"
        for name, test in LENGTHS.items()
    )
    body = "volatile unsigned long long length = input_bytes;\n"
    body += "".join(f"is_{name}(secret, length);" for name in LENGTHS)
    folder = kernel(tmp_path, body, prelude=prelude)
    assert found(kernel_outcome(folder, "taint", *on(core), cc=cc)) == planted(folder / "kernel.c")


@pytest.mark.slow
@pytest.mark.parametrize("core", [None, *CORES])
def test_a_call_that_a_core_makes_dear_still_gets_its_lengths_and_its_wait(core, tmp_path):
    work = "uint64_t x = *table; for (int i = 0; i < {}; i++) x = x * 0x123456789 + i; sink = x;"
    long = kernel(tmp_path / "long", work.format(30_000) + f"if (input_bytes == 777) {LOOK_UP}")
    body = "static volatile uint8_t ring[1200];\nstatic unsigned at;\n"
    body += "sink = table[ring[(at + 1) % 1200]]; /* LEAK: address */\n"
    late = kernel(tmp_path / "late", work.format(100) + body + "ring[at++ % 1200] = secret[0];")
    rows = audit_with("taint", long, late, *(on(core) if core else ()))
    assert [found(row) for row in rows] == [planted(each / "kernel.c") for each in (long, late)]


def test_an_engine_that_needs_a_real_cpu_is_refused():
    assert "needs a real CPU" in refusal("audit", TOY, *on(M4), "--engine", "timing")


def test_a_secret_carry_does_not_reach_the_zero_flag_of_an_and(tmp_path):
    ending = "bne 1f; nop; 1: bx lr"
    source = thumb(
        clean=f"adds r0, #40; ands.w r1, r1, #3; {ending}",
        leaky=f"adds r0, #40; adcs.w r1, r1, #3; {ending}",
    )
    functions(tmp_path, "f.S", source, {name: ["secret uint32", 48] for name in ("clean", "leaky")})
    rows = by_function(audit_with("taint", tmp_path, *on("cortex-m4"), "--search", 0))
    assert (rows["clean"].verdict, rows["leaky"].verdict) == ("pass", "leak")
