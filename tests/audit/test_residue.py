import random
import struct

import pytest

from audit_support import found, kernel, outcome_of, planted
from sigscope.audit.residue_search import Kind, search

SECRET = random.Random(1).randbytes(32)


def journal(*entries):
    rows, contents = b"", b""
    for kind, data in entries:
        rows += struct.pack("=4q", kind, len(contents), len(data), 0)
        contents += data
    return search(rows, contents)


@pytest.mark.parametrize("padding", range(9))
def test_any_window_is_found_at_any_alignment(padding):
    stack = bytes(padding) + SECRET[11:19] + bytes(3)
    [leftover] = journal((Kind.KEY, SECRET), (Kind.STACK, stack)).leftovers
    assert (leftover.secret, leftover.place, leftover.depth) == (Kind.KEY, Kind.STACK, 11)


@pytest.mark.parametrize(
    "entries",
    [
        [(Kind.STACK, SECRET[:7])],
        [(Kind.FREED, SECRET[:4]), (Kind.FREED, SECRET[4:8])],
        [(Kind.PUBLIC, SECRET[:16]), (Kind.STACK, SECRET[:17])],
        [(Kind.MARKED, bytes(15) + b"\1"), (Kind.STACK, bytes(15) + b"\1")],
    ],
    ids=["too short", "two blocks", "public, and a lucky neighbour", "padding"],
)
def test_what_is_no_residue(entries):
    outcome = journal((Kind.KEY, SECRET), *entries)
    assert outcome.windows
    assert not outcome.leftovers


def test_freed_and_reallocated_blocks_and_random_bytes(tmp_path):
    body = """
        uint8_t *volatile block = malloc(64), coins[4096];
        memcpy(block, secret, 64);
        block = realloc(block, 65); /* LEAK: residue */
        free(block); /* LEAK: residue */
        block = malloc(64);
        memcpy(block, secret, 64);
        sgs_wipe(block, 64);
        free(block);
        randombytes(coins, 32); /* LEAK: residue */
        sink = coins[0];
    """
    outcome = outcome_of(kernel(tmp_path, body), "residue")
    assert found(outcome) == planted(tmp_path / "kernel.c")
