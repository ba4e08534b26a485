"""Code as real packages have it: it works, or the error names a fix that does."""

import platform
import re

import pytest

from import_support import API_H, TOY_C, assert_works, mark_of, marked_toy, tree
from nist_api import first_answer, nist_generator
from support import refusal, sigscope

NISTS_GENERATOR = """static unsigned char state;
void randombytes_init(unsigned char *seed, unsigned char *personal, int bits) { state = seed[0]; }
int randombytes(unsigned char *x, unsigned long n) { while (n--) *x++ = state++; return 0; }
"""


def scheme(folder, code, **files):
    return tree(folder, {"api.h": API_H, "toy.c": code} | files)


@pytest.mark.skipif(platform.machine() != "x86_64", reason="the assembly is x86-64")
def test_absolute_addresses_work_in_two_targets_at_once(tmp_path):
    table = ".globl entry\nentry: movl table(,%rdi,4), %eax\nret\n.data\ntable: .long 1, {}\n"
    for mark in (8, 9):
        code = marked_toy("entry(1)", "int entry(long);")
        code = code.replace("/* SIGN */", f"if (entry(1) != {mark}) abort();")
        scheme(tmp_path / f"v{mark}", code, **{"table.S": table.format(mark)})
    sigscope("bench", tmp_path, "--runs", 2)


@pytest.mark.skipif(platform.machine() != "x86_64", reason="the modes are those of x86-64")
@pytest.mark.slow
def test_a_floating_point_mode_that_is_set_on_loading_holds_in_every_call(tmp_path):
    """As GCC 12 sets it for -Ofast, and for -mpc64."""
    prelude = """#include <fpu_control.h>
    #include <xmmintrin.h>
    __attribute__((constructor)) static void set_mode(void) {
        fpu_control_t control = 0x27f;
        _FPU_SETCW(control);
        _mm_setcsr(0x9fc0);
    }"""
    check = "fpu_control_t c; _FPU_GETCW(c); if (c != 0x27f || _mm_getcsr() < 0x9fc0) abort();"
    folder = scheme(tmp_path, marked_toy("1", prelude).replace("/* SIGN */", check))
    sigscope("bench", folder, "--runs", 2, "--counter", "instructions")
    sigscope("audit", folder, "--engine", "taint", "--runs", 1)


def test_a_scheme_that_reseeds_gets_its_own_stream_until_the_next_key(tmp_path):
    reseed = "unsigned char s = 40; randombytes_init(&s, 0, 256); randombytes(sk, 2);"
    code = TOY_C.replace("/* KEYGEN */", reseed).replace(
        "/* SIGN */", "unsigned char next; randombytes(&next, 1); if (next != 42) abort();"
    )
    code = f"void randombytes_init(unsigned char *, unsigned char *, int);\n{code}"
    folder = scheme(tmp_path, code, **{"rng.c": NISTS_GENERATOR})
    record = first_answer(folder)
    assert record["sk"] == bytes([40, 41]) + nist_generator(record["seed"])(16)[2:]
    keys = re.findall(r"(?m)^sk = (.*)", sigscope("kat", folder, "--count", 3).stdout)
    assert len(set(keys)) == 3


def test_a_generator_that_is_renamed_for_each_set_is_replaced(tmp_path):
    rename = "#define randombytes cat1_randombytes\n"
    assert_works(scheme(tmp_path, rename + TOY_C, **{"rng.c": rename + NISTS_GENERATOR}))


def test_each_target_finds_its_own_data_file(tmp_path):
    for mark in "AB":
        read = f'FILE *f = fopen("table.txt", "r"); if (fgetc(f) != \'{mark}\') abort(); fclose(f);'
        scheme(tmp_path / mark, TOY_C.replace("/* SIGN */", read), **{"table.txt": mark})
    sigscope("bench", tmp_path, "--runs", 2)


def test_what_the_test_program_sets_up_is_set_up(tmp_path):
    code = marked_toy("ready", "static int ready; void toy_init(void) { ready = 9; }")
    program = "void toy_init(void);\nint crypto_sign_keypair();\n"
    program += "int main(void) { toy_init(); return crypto_sign_keypair(0, 0); }"
    assert mark_of(scheme(tmp_path, code, **{"kat.c": program})) == 9


def test_the_advice_for_a_common_variable_works(tmp_path):
    code = marked_toy("(bump(), count)", '#include "count.h"\nvoid bump(void);')
    files = {"count.h": "int count;\n", "bump.c": '#include "count.h"\nvoid bump() { count = 4; }'}
    folder = scheme(tmp_path, code, **files)
    assert mark_of(folder, re.search(r"--cflags=[\w-]+", refusal("kat", folder))[0]) == 4


def test_nasm_and_narrow_lengths_are_named(tmp_path):
    code = marked_toy("entry()", "int entry(void);")
    folder = scheme(tmp_path / "nasm", code, **{"table.asm": "global entry\nentry: ret\n"})
    assert "table.asm has it, but was passed over" in refusal("kat", folder)
    files = {"api.h": API_H, "toy.c": TOY_C}
    narrow = {
        name: text.replace("unsigned long long *", "unsigned *") for name, text in files.items()
    }
    assert "32 bits wide" in refusal("kat", tree(tmp_path / "narrow", narrow))
