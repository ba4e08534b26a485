"""What BN++Rain, BN++LowMC and Helium+LowMC must all do."""

import hashlib
import struct
from pathlib import Path

import pytest

from banquet.aes_proofs import (
    COMPILERS_AND_LEVELS,
    check_every_byte_counts,
    flipped,
    keyed_signer,
    slow,
)
from nist_api import Refused
from support import SANITIZERS, c_program, need_isa, need_tool, run_program, sigscope

DRIVER = Path(__file__).with_name("views_driver.c")
TINY = ["bnpp-rain3-n5-t2", "bnpp-lowmc-n5-t2", "helium-lowmc-n5-t2"]


def driver(target, isa, *cflags, cc=None):
    return c_program(DRIVER, target, isa, cc=cc, cflags=[*cflags, "-Wl,--wrap=sgs_lowmc_witness"])


@pytest.mark.parametrize(
    "target", [slow(TINY[0]), TINY[1], slow(TINY[2]), slow("helium-lowmc-n5-t2/compat")]
)
def test_every_byte_counts(target):
    check_every_byte_counts(target)


@pytest.mark.parametrize(
    ("target", "scheme"),
    [
        slow(TINY[0], b"BN++Rain3"),
        (TINY[1], b"BN++LowMC"),
        (TINY[2], b"Helium+LowMC"),
        ("helium-aes-n5-t2", b"Helium+AES"),
    ],
)
def test_the_seeds_are_bound_to_the_scheme_and_the_set(target, scheme):
    signer, _, sk = keyed_signer(target)
    hashed = struct.pack("<H16sII", 512, scheme, 5, 2) + sk + b"message"
    assert signer.sign(b"message", sk)[:32] == hashlib.shake_128(hashed).digest(32)


@pytest.mark.parametrize("target", [slow(TINY[0]), TINY[1], slow("helium-aes-n5-t2")])
def test_a_signature_with_the_authors_seeds_still_verifies(target):
    compat, pk, sk = keyed_signer(f"{target}/compat")
    signed = compat.sign(b"message", sk)
    assert signed[:32] == hashlib.shake_128(bytes(2) + sk + b"message").digest(32)
    assert keyed_signer(target)[0].open(signed, pk) == b"message"


@pytest.mark.parametrize("target", TINY[1:])
def test_padding_bits_count(target):
    """Two repetitions leave the top two bits of the packed elements unused."""
    signer, pk, sk = keyed_signer(target)
    signed = signer.sign(b"", sk)
    assert signed[-1] < 0x40
    assert signer.open(signed, pk) == b""
    for bit in (0x40, 0x80):
        padded = signed[:-1] + bytes([signed[-1] | bit])
        assert signer.open(padded, pk) is None
        assert signer.open(padded + b"\0", pk) is None


@pytest.mark.parametrize("target", ["bnpp-rain4-n57", *TINY[1:]])
def test_a_key_that_does_not_fit_its_public_half_is_refused(target):
    signer, _, sk = keyed_signer(target)
    for offset in (0, len(sk) // 2, len(sk) - 1):
        with pytest.raises(Refused):
            signer.sign(b"message", flipped(sk, offset))


@pytest.mark.slow
def test_a_signer_that_derives_its_views_twice():
    """These views are past the 16 MiB that the signer keeps."""
    signer, pk, sk = keyed_signer("bnpp-rain3-n40000-t3")
    assert signer.open(signer.sign(b"message", sk), pk) == b"message"


@pytest.mark.parametrize(
    ("target", "isa"),
    [
        slow("bnpp-rain4-n107-t3", "avx2"),
        slow("bnpp-rain3-n2-t1", "avx512"),
        slow("bnpp-rain3-n256-t9", "avx512"),
        slow("bnpp-rain4-n3-t9", "portable"),
        slow("bnpp-lowmc-n37-t3", "avx2"),
        slow("bnpp-lowmc-n300-t2", "avx512"),
        slow("bnpp-lowmc-n17-t1", "portable"),
        slow("helium-lowmc-n37-t3", "avx2"),
        slow("helium-lowmc-n64-t2/compat", "avx512"),
        slow("helium-lowmc-n2-t1", "portable"),
    ],
)
def test_under_sanitizers(target, isa):
    program = driver(target, isa, *SANITIZERS)
    for check in ("round-trip", "false-statements", "field", "backlog"):
        run_program(program, check)


def test_a_loop_of_calls_reuses_one_work_area():
    program = c_program(Path(__file__).with_name("held_heap.c"), "bnpp-rain4-n57", "avx2")
    held = run_program(program).split()
    assert len(held) == 12
    assert len(set(held[2:])) == 1


def check_wipe_reaches_deepest_frame(program):
    used, wiped, by_cipher, after_keygen = map(int, run_program(program, "stack-depth").split())
    assert 1024 < used < wiped - 1024
    assert 0 < by_cipher < after_keygen - 256


@pytest.mark.slow
@pytest.mark.parametrize("target", [TINY[1], TINY[2]])
def test_false_products_are_rejected_and_the_stack_is_wiped(target):
    program = driver(target, None)
    run_program(program, "false-statements")
    check_wipe_reaches_deepest_frame(program)


@pytest.mark.slow
@pytest.mark.parametrize(
    "target", ["bnpp-rain4-n33-t2", "bnpp-lowmc-n33-t2", "helium-lowmc-n33-t2"]
)
@pytest.mark.parametrize("isa", ["portable", "avx2", "avx512"])
@pytest.mark.parametrize(("cc", "level"), COMPILERS_AND_LEVELS)
def test_secrets_with_every_compiler(target, isa, cc, level):
    program = driver(target, isa, level, cc=need_tool(cc))
    check_wipe_reaches_deepest_frame(program)
    # valgrind cannot run AVX-512.
    memcheck = [] if isa == "avx512" else [need_tool("valgrind"), "-q", "--error-exitcode=1"]
    run_program(*memcheck, program, "round-trip")


@pytest.mark.parametrize(
    "target",
    [
        "bnpp-rain4-n57",
        slow("bnpp-lowmc-n57"),
        slow("helium-lowmc-n57"),
        *(slow(f"{name}-n256") for name in ("bnpp-rain4", "bnpp-lowmc", "helium-lowmc")),
    ],
)
def test_audits_pass(target):
    need_isa("avx2")
    need_tool("valgrind")
    sigscope(
        "audit", target, "--isa", "avx2", "--engine", "taint,residue", "--runs", 1, "--search", 0.02
    )
