"""MQDSS: its back ends agree, it rejects tampering, and it has none of the authors' faults."""

import functools
import json
import math
import random
import subprocess
from fractions import Fraction
from pathlib import Path

import pytest

from nist_api import Signer
from support import ISAS, SANITIZERS, built, c_program, need_tool, results_of, run_program, sigscope

PAPER, THREE_PASS = "mqdss-31-64", "mqdss-3pass-2-256"
SETS = (PAPER, "mqdss-48", "mqdss-64", THREE_PASS)
MEMCHECK_FOUND_ERRORS = 99


def builds(*, quick, sets=SETS, isas=ISAS):
    """Parametrises over sets and back ends, of which all but the quick ones are slow."""
    cases = [
        pytest.param(name, isa, marks=() if (name, isa) in quick else pytest.mark.slow)
        for name in sets
        for isa in isas
    ]
    return pytest.mark.parametrize(("name", "isa"), cases)


def signer_for(name, isa=None):
    return Signer(built(name, isa), random.Random(name).randbytes)


@functools.cache
def driver(source, name, isa, cflags=()):
    return c_program(Path(__file__).with_name(source), name, isa, cflags=cflags)


def flipped(data, bit):
    return (int.from_bytes(data, "little") ^ 1 << bit).to_bytes(len(data), "little")


@pytest.mark.slow
@builds(quick=[("mqdss-48", "avx2"), (THREE_PASS, "avx2")], isas=ISAS[1:])
def test_back_ends_agree(name, isa):
    portable = signer_for(name, "portable")
    vector = signer_for(name, isa)
    # With a 32-byte prefix, 104 bytes end a block of SHA3-256.
    for size in (0, 1, 103, 104, 105, 5000):
        message = random.Random(size).randbytes(size)
        pk, sk = portable.keygen()
        assert vector.keygen() == (pk, sk)
        signed = portable.sign(message, sk)
        assert vector.sign(message, sk) == signed
        assert portable.open(signed, pk) == vector.open(signed, pk) == message


@pytest.mark.parametrize("name", SETS)
def test_tampering_is_rejected(name):
    signer = signer_for(name)
    pk, sk = signer.keygen()
    signed = signer.sign(b"message", sk)
    assert signer.open(signed, pk) == b"message"
    # Every field of the head and of the last rounds, the message, and a sample of the rest.
    bits = 8 * len(signed)
    places = [*range(0, 1024, 61), *range(bits - 1, bits - 4096, -61)]
    for bit in places + random.Random(1).sample(range(bits), 100):
        assert signer.open(flipped(signed, bit), pk) is None, bit
    for bit in range(0, 8 * len(pk), 23):
        assert signer.open(signed, flipped(pk, bit)) is None, bit
    assert signer.open(signed + b"\0", pk) is None


def test_public_key_has_one_encoding():
    """The paper's format does not hash the key, so only decoding tells 31 from 0."""
    signer = signer_for(PAPER)
    pk, sk = signer.keygen()
    signed = signer.sign(b"message", sk)
    assert signer.open(signed, pk) == b"message"
    v = int.from_bytes(pk[32:], "big")
    zeros = [shift for shift in range(0, 320, 5) if v >> shift & 31 == 0]
    assert zeros
    for shift in zeros:
        assert signer.open(signed, pk[:32] + (v | 31 << shift).to_bytes(40, "big")) is None


@pytest.mark.slow
@builds(quick=[("mqdss-48", "avx2")])
@pytest.mark.parametrize(
    "case",
    [
        "keygen_ignores_old_contents",
        "short_input_is_rejected",
        "opening_writes_only_the_message",
        "buffers_may_overlap",
        "extreme_lengths",
    ],
)
def test_api_under_sanitizers(name, isa, case):
    run_program(driver("api_driver.c", name, isa, SANITIZERS), case)


@builds(quick=[(PAPER, "portable"), ("mqdss-48", "avx2")], sets=SETS[:2], isas=ISAS[:2])
def test_arithmetic_matches_its_definition(name, isa):
    run_program(driver("gf31_driver.c", name, isa, SANITIZERS))


@pytest.mark.slow
def test_message_length_is_not_cut_to_32_bits():
    run_program(driver("api_driver.c", "mqdss-48", None), "length_is_not_cut_to_32_bits")


@builds(quick=[("mqdss-48", "avx2")], isas=ISAS[:2])
def test_no_branch_or_address_depends_on_the_key(name, isa):
    memcheck = (need_tool("valgrind"), "-q", f"--error-exitcode={MEMCHECK_FOUND_ERRORS}")
    program = driver("api_driver.c", name, isa)
    run_program(*memcheck, program, "sign_with_secret_key")
    leaky = [*memcheck, program, "branch_on_secret_key"]
    assert subprocess.run(leaky, check=False).returncode == MEMCHECK_FOUND_ERRORS


def test_timing_leaves_out_key_generation_where_the_public_seed_is_a_hash_of_the_key(tmp_path):
    options = ("--engine", "timing", "--budget", 0.3, "--json", tmp_path / "audit.json")
    said = sigscope("audit", "mqdss-48", *options, status=None).stdout
    assert "the system's seed is public but a hash of sk" in said
    assert [row["op"] for row in json.loads((tmp_path / "audit.json").read_text())["audits"]] == [
        "sign"
    ]


def forgery_bits(rounds):
    """Kales and Zaverucha: guess k of the field challenges, and then the other rounds' bits."""
    tail, costs = 0, []
    for k in range(rounds, -1, -1):
        tail += math.comb(rounds, k) * 30 ** (rounds - k)
        costs.append(Fraction(31**rounds, tail) + 2 ** (rounds - k))
    return math.log2(min(costs))


def test_paper_set_is_labelled_with_its_forgery_cost():
    [build] = results_of("bench", PAPER, "--runs", 1).builds.values()
    cost = f"2^{forgery_bits(build.parameters['rounds']):.1f}, not 2^256"
    assert cost in build.label
    (warning,) = build.warnings
    assert cost in warning
    assert "370 rounds" in warning
    assert forgery_bits(369) < 256 <= forgery_bits(370)
