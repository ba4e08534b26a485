"""Memory safety, constant time and wiping, each seen from a C program."""

import pytest

from biscuit.builds import (
    MEMCHECK_FOUND_ERRORS,
    TINY,
    UNEVEN,
    VARIANTS,
    header_program,
    memcheck,
    program,
    slow,
)
from support import SANITIZERS, need_isa, run_program

COMPILERS = ("gcc", "clang-19")
# Frames are deepest at the highest level, and with a key that signing must expand.
BUILDS = [
    *((f"{TINY}/{variant}", {}) for variant in VARIANTS),
    *(
        slow(
            f"biscuit-256-n5-t2/{variant}",
            {"isa": isa, "cc": cc, "cflags": (level,), "options": ("compact-sk",)},
        )
        for variant, isa in (("ref", "portable"), ("avx2", "portable"), ("hypercube", "avx2"))
        for cc in COMPILERS
        for level in ("-O0", "-O1", "-O2", "-O3", "-Os")
    ),
]


def build_name(value):
    return value if isinstance(value, str) else "-".join(map(str, value.values()))


@pytest.mark.parametrize(
    ("target", "isa"),
    [
        (f"{UNEVEN}/ref", "portable"),
        slow(f"{UNEVEN}/avx2", "portable"),
        (f"{UNEVEN}/hypercube", "avx2"),
        *(slow(f"biscuit-192f/{variant}", "avx2") for variant in VARIANTS[1:]),
        *(slow(f"biscuit-256-n300-t2/{variant}", "portable") for variant in VARIANTS),
    ],
)
def test_exact_unaligned_and_overlapping_buffers_under_sanitizers(target, isa):
    run_program(program("buffers.c", target, isa=isa, cflags=SANITIZERS))


@pytest.mark.parametrize(("target", "choices"), BUILDS, ids=build_name)
def test_no_branch_or_address_depends_on_a_secret(target, choices):
    finished = memcheck(program("taint.c", target, **choices))
    assert (finished.returncode, finished.stderr) == (0, "")


@pytest.mark.parametrize(("target", "choices"), BUILDS, ids=build_name)
def test_nothing_secret_stays_on_the_stack_or_in_registers(target, choices):
    # Lazy binding would make the first of two runs differ, whatever its secrets.
    output = run_program("env", "LD_BIND_NOW=1", program("residue.c", target, **choices))
    rows = map(str.split, output.splitlines())
    left = {name: (int(stack), int(registers)) for name, stack, registers in rows}
    assert left["keygen"] == left["sign"] == (0, 0)
    assert left["leak_to_stack"][0] > 0
    assert left["leak_to_register"][1] > 0


@pytest.mark.parametrize("cc", [COMPILERS[0], slow(COMPILERS[1])])
def test_marks_reach_memcheck_and_cover_exactly_their_bytes(cc, tmp_path):
    marks = header_program("marks.c", tmp_path, cc=cc)
    assert run_program(marks, 1) == "unchanged\n"
    statuses = [memcheck(marks, str(byte)).returncode for byte in range(5)]
    assert statuses == [0, MEMCHECK_FOUND_ERRORS, 0, MEMCHECK_FOUND_ERRORS, 0]


@pytest.mark.parametrize(
    ("isa", "flags"), [("portable", ()), ("avx2", ("-mavx2", "-DSGS_GF256_AVX2"))]
)
def test_field_arithmetic_and_masks(isa, flags, tmp_path):
    need_isa(isa)
    run_program(header_program("primitives.c", tmp_path, *flags))
