"""Forcing, in what only an emulated core has. audit/test_detours.py has the common cases."""

import pytest

from audit_support import audit_with
from cores_support import CORES, by_function, functions, on, thumb
from support import need_tool

pytestmark = pytest.mark.slow

ARGUMENTS = ["secret[16]", "public[16]"]
LEAK, PASS = "leak", "pass"


def check(cases, folder, *flags):
    rows = by_function(audit_with("taint", folder, "--search", 0.0001, *flags))
    assert {name: row.verdict for name, row in rows.items()} == {
        name: verdict for name, (_, verdict) in cases.items()
    }
    assert all("no input took" in each.case for row in rows.values() for each in row.findings)


# No input makes r3 zero, nor shows the search how to. r2 is a secret index.
START = "ldrb r2, [r0]; and r2, r2, #7; ldr r3, [r1]; orr r3, r3, #1; "
THUMB = {
    "it": ("cmp r3, #0; it eq; ldrbeq r2, [r1, r2]; bx lr", LEAK),
    "cbnz": ("cbnz r3, 1f; ldrb r2, [r1, r2]; 1: bx lr", LEAK),
    "faults": ("cbnz r3, 1f; movs r3, #0; str r3, [r3]; 1: bx lr", PASS),
    "otherwise": ("cmp r3, #0; ite hi; ldrbhi r3, [r1]; ldrbls r2, [r1, r2]; bx lr", LEAK),
    "returns": ("cmp r3, #0; it ne; bxne lr; ldrb r2, [r1, r2]; bx lr", LEAK),
    "anew": ("cmp r1, #0; itt ne; cmpne r3, #0; bxne lr; ldrb r2, [r1, r2]; bx lr", LEAK),
    "anew_skipped": (
        "uxth r3, r3; cmp r1, #0; itt gt; rsbsgt r3, r3, #0; ldrbgt r2, [r1, r2]; bx lr",
        LEAK,
    ),
    "far_back": (
        "b 2f; 1: ldrb r2, [r1, r2]; bx lr; .space 300000; 2: cmp r3, #0; beq.w 1b; bx lr",
        LEAK,
    ),
    "setting": ("cmp r1, #0; it eq; ldrbeq r2, [r1, r2]; bx lr", PASS),
    "traps": ("cbnz r3, 1f; udf #0; 1: bx lr", PASS),
    "no_rule": ("cbnz r3, 1f; mrs r3, primask; 1: bx lr", "inconclusive"),
    "spins": ("cbnz r3, 1f; 2: b 2b; 1: bx lr", PASS),
}


def test_it_blocks_and_the_branches_of_thumb(tmp_path):
    source = thumb(**{name: START + body for name, (body, _) in THUMB.items()})
    folder = functions(tmp_path, "f.S", source, dict.fromkeys(THUMB, ARGUMENTS))
    check(THUMB, folder, *on("cortex-m4"))


def test_the_branches_of_aarch64_on_one_bit(tmp_path):
    start, leak = "ldrb w2, [x0]; and x2, x2, #7; ldr w3, [x1]; mul x3, x3, x3", "ldrb w2, [x1, x2]"
    # Bit 1 of a square is 0.
    cases = {
        "ahead": (f"{start}; tbz x3, #1, 1f; {leak}; 1: ret", LEAK),
        "back": (f"b 2f; 1: {leak}; ret; 2: {start}; tbnz x3, #1, 1b; ret", LEAK),
    }
    source = "".join(f".global {name}\n{name}: {body}\n" for name, (body, _) in cases.items())
    check(
        cases, functions(tmp_path, "f.S", source, dict.fromkeys(cases, ARGUMENTS)), *on("aarch64")
    )


PRELUDE = """
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
volatile uint8_t sink, table[256], setting;
#define ONES (public[0] | public[1] | public[2] | public[3])
#define WIDE (public[0] | (uint64_t)public[1] << 32)
__attribute__((noinline)) void look_up(uint8_t index) { if (!setting) sink = table[index]; }
__attribute__((noinline)) void recurse(void) { if (!setting) recurse(); sink = 1; }
"""
IN_C = {
    "halves": ("if (WIDE * WIDE == 0x123456789) LEAK;", LEAK),
    "tail": ("look_up(1); if (ONES * 77 == 5) look_up(secret[0]);", LEAK),
    "allocates": ('if (ONES * 77 == 5) { free(malloc(9)); puts("rare"); LEAK; }', LEAK),
    "prints": ("if (ONES * 77 == 5) fwrite(secret, 1, 1, stdout);", LEAK),
    "formats": ('if (ONES * 77 == 5) printf("%d", secret[0]);', "inconclusive"),
    "turned_off": ("if (ONES * 77 == 5 && setting) LEAK;", PASS),
    "frees_twice": ("void *volatile p = malloc(9); if (ONES * 77 == 5) free(p); free(p);", PASS),
    "overruns": ("if (ONES * 77 == 5) for (volatile uint32_t *p = public;; p += 64) *p = 0;", PASS),
    "recurses": ("if (ONES * 77 == 5) recurse();", PASS),
}


@pytest.mark.parametrize("core", CORES)
@pytest.mark.parametrize("cc", ["gcc", "clang-19"])
def test_split_comparisons_tail_calls_services_and_faults(core, cc, tmp_path):
    need_tool(cc)
    source = PRELUDE + "".join(
        f"void {name}(const uint8_t *secret, uint32_t *public) {{ {body} }}\n"
        for name, (body, _) in IN_C.items()
    ).replace("LEAK", "sink = table[secret[0]]")
    folder = functions(tmp_path, "f.c", source, dict.fromkeys(IN_C, ARGUMENTS))
    check(IN_C, folder, *on(core), "--cc", cc)
