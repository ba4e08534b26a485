"""The checks that Banquet and Helium+AES both get."""

import hashlib
import random
from contextlib import contextmanager
from pathlib import Path

import pytest

from sigscope.runner.faults import TargetFault
from sigscope.session import Session
from support import SANITIZERS, built, c_program, need_tool, run_program

DRIVER = Path(__file__).with_name("proof_driver.c")
HEADER_BYTES = 96
"""The salt and two digests, at level 1."""
COMPILERS_AND_LEVELS = [
    (cc, level) for cc in ("gcc", "clang-19") for level in ("-O0", "-O1", "-O2", "-O3", "-Os")
]


def slow(*values):
    return pytest.param(*values, marks=pytest.mark.slow)


@contextmanager
def keyed_session(target):
    """Every target of one level gets the same key pair."""
    with Session(built(target, "portable"), random.Random(0).randbytes) as session:
        yield session, *session.keygen()


def hidden_parties(signed, parties, repetitions):
    stream = hashlib.shake_128(signed[HEADER_BYTES - 32 : HEADER_BYTES]).digest(1000)
    draws = (byte % (1 << (parties - 1).bit_length()) for byte in stream)
    return [party for party in draws if party < parties][:repetitions]


def sign_hiding(session, sk, parties, hidden):
    """A signed message whose first repetitions hide just these parties."""
    for attempt in range(1000):
        signed = session.sign(b"%d" % attempt, sk)
        if hidden_parties(signed, parties, len(hidden)) == hidden:
            return signed
    raise AssertionError(f"no signature hid {hidden}")


def flipped(data, offset):
    return data[:offset] + bytes([data[offset] ^ 1 << offset % 8]) + data[offset + 1 :]


def check_every_byte_counts(target):
    """For five parties and two repetitions. Hiding party 0 leaves the offsets to the hashes alone,
    and hiding party 4 leaves two slots of the path empty."""
    with keyed_session(target) as (session, pk, sk):
        signed = sign_hiding(session, sk, 5, [4, 0])
        assert signed[HEADER_BYTES : HEADER_BYTES + 32] == bytes(32)
        assert session.open(signed, pk) == signed[session.sizes.sig :]
        forgeries = [flipped(signed, offset) for offset in range(len(signed))]
        forgeries += [b"", signed[:100], signed[: session.sizes.sig - 1], signed + b"\0"]
        assert [n for n, each in enumerate(forgeries) if session.open(each, pk) is not None] == []
        assert all(session.open(signed, flipped(pk, offset)) is None for offset in range(len(pk)))


def check_bad_keys_are_refused(target):
    with keyed_session(target) as (session, _, sk):
        # AES-128 of the zero block under the zero key: right, but with S-box inputs of zero.
        zero_inputs = bytes(32) + bytes.fromhex("66e94bd4ef8a2c3b884cfa59ca342b2e")
        for bad in (zero_inputs, flipped(sk, 0), flipped(sk, len(sk) - 1)):
            with pytest.raises(TargetFault, match="returned an error"):
                session.sign(b"message", bad)
        assert session.sign(b"message", sk) == session.sign(b"message", sk)


def check_under_sanitizers(target, isa):
    driver = c_program(DRIVER, target, isa, cflags=SANITIZERS)
    for check in ("round-trip", "false-statements", "field", "numerators"):
        run_program(driver, check)


def check_secrets(target, isa, cc=None, level=None):
    """No branch or address depends on a secret, and the wipe reaches the deepest frame."""
    cflags = [level] if level else []
    driver = c_program(DRIVER, target, isa, cc=cc and need_tool(cc), cflags=cflags)
    used, wiped = map(int, run_program(driver, "stack-depth").split())
    assert 1024 < used < wiped - 1024, (used, wiped)
    if isa != "avx512":  # which valgrind cannot run
        run_program(need_tool("valgrind"), "-q", "--error-exitcode=1", driver, "round-trip")


def check_clang_agrees(target):
    """Clang 19 can encode GFNI's memory operand wrongly."""
    answers = []
    for library in (built(target, "portable"), built(target, "avx512", cc=need_tool("clang-19"))):
        with Session(library, random.Random(0).randbytes) as session:
            answers.append(session.sign(b"message", session.keygen()[1]))
    assert answers[0] == answers[1]
