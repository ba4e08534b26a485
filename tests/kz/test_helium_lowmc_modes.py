"""The repaired mode of Helium+LowMC against the authors' bytes."""

import hashlib
from pathlib import Path

import pytest

from banquet.aes_proofs import keyed_signer
from nist_api import records_in
from support import PROJECT, c_program, run_program

REPAIRED, COMPAT = "helium-lowmc-n57", "helium-lowmc-n57/compat"
REPETITIONS, GROUPS, POINTS = 22, 86, 171
MESSAGES = [b"one", b"two", b"three"]


def ninth_bits_of_offsets(target):
    """For each repetition of each signature, the top bits of the 85 further values' offsets."""
    rows = []
    signer, _, sk = keyed_signer(target)
    for message in MESSAGES:
        signature = signer.sign(message, sk)[: signer.sizes.sig]
        packed = int.from_bytes(signature[-((9 * POINTS * REPETITIONS + 7) // 8) :], "little")
        rows += [
            [packed >> 9 * (POINTS * e + n) + 8 & 1 for n in range(GROUPS, POINTS)]
            for e in range(REPETITIONS)
        ]
    return rows, sk


def secret_ninth_bits(sk):
    program = c_program(Path(__file__).with_name("further_products.c"), REPAIRED)
    bits = [int(value) >> 8 for value in run_program(program, sk.hex()).split()]
    assert len(bits) == 85
    assert 25 < sum(bits) < 60
    return bits


@pytest.mark.slow
def test_the_authors_bytes_expose_85_secret_bits():
    rows, sk = ninth_bits_of_offsets(COMPAT)
    assert rows == [secret_ninth_bits(sk)] * len(MESSAGES) * REPETITIONS


@pytest.mark.slow
def test_the_repaired_mode_masks_each_of_them():
    rows, sk = ninth_bits_of_offsets(REPAIRED)
    secret = secret_ninth_bits(sk)
    agreements = [sum(row[n] == bit for row in rows) for n, bit in enumerate(secret)]
    # Each count is of 66 fair coins, with a standard deviation of 4, and their sum has one of 37.
    assert all(abs(count - 33) <= 18 for count in agreements)
    assert abs(sum(agreements) - 85 * 33) < 170


@pytest.mark.slow
def test_the_modes_share_keys_but_no_seeds_and_no_signatures():
    repaired, pk, sk = keyed_signer(REPAIRED)
    compat, *keys = keyed_signer(COMPAT)
    assert keys == [pk, sk]
    ours, theirs = repaired.sign(b"message", sk), compat.sign(b"message", sk)
    assert len(ours) == len(theirs)
    assert ours[:32] != theirs[:32]  # the salt, which is drawn with the root seeds
    assert repaired.open(theirs, pk) is None
    assert compat.open(ours, pk) is None


def test_the_repaired_mode_accepts_the_signature_of_an_independent_model():
    """The model had the seeds of the first release, which a verifier cannot tell from ours."""
    [record] = records_in((PROJECT / "tests/stored/helium-lowmc-n57.rsp").read_text())
    digest = "474718d6aacfacc0457d377fa6205341214fa8955ce796b52b51eb906fea8a63"
    assert hashlib.sha256(record["sm"]).hexdigest() == digest
    assert keyed_signer(REPAIRED)[0].open(record["sm"], record["pk"]) == record["msg"]
