import pytest

from banquet import aes_proofs
from banquet.aes_proofs import HEADER_BYTES, flipped, keyed_signer, slow
from support import results_of

TINY = "banquet-l1-n5-t2"


@pytest.mark.parametrize(("variant", "unbound"), [("default", []), ("compat", [20])])
def test_only_the_repaired_hash_binds_the_last_offset(variant, unbound):
    """When party 0 is hidden, nothing but the second hash reads the offsets of P."""
    first_offset = HEADER_BYTES + 4 * 16 + 32 + 16 + 200
    signer, pk, sk = keyed_signer(f"banquet-l1-n16/{variant}")
    signed = aes_proofs.sign_hiding(signer, sk, 16, [0])
    altered = [flipped(signed, first_offset + 4 * k) for k in range(21)]
    assert [k for k, each in enumerate(altered) if signer.open(each, pk)] == unbound


def test_every_compat_target_is_marked_and_no_other():
    targets = results_of("params", "banquet/*").estimates
    assert len(targets) == 2 * 26
    for target in targets:
        is_compat = target.target.endswith("/compat")
        assert (target.label == "for comparison only") == is_compat
        assert any("forgeable" in warning for warning in target.warnings) == is_compat


@pytest.mark.parametrize(
    "targets",
    [
        ("banquet-l1-n16", "banquet-l1-n16/compat", TINY),
        slow((TINY, f"{TINY}/compat", f"{TINY}-f5", "banquet-l1-n5-t3", "banquet-l1-n6-t2")),
    ],
)
def test_one_key_and_message_grow_other_trees_in_each_shape_and_mode(targets):
    salts = set()
    for target in targets:
        signer, _, sk = keyed_signer(target)
        salts.add(signer.sign(b"message", sk)[:32])
    assert len(salts) == len(targets)


def test_every_byte_counts():
    aes_proofs.check_every_byte_counts(TINY)


def test_bad_keys_are_refused():
    aes_proofs.check_bad_keys_are_refused(TINY)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("target", "isa"),
    [
        ("banquet-l1-n5-t2", "portable"),
        ("banquet-l3-n37-t3-f5", "avx2"),
        ("banquet-l1-n2-t1", "portable"),
        ("banquet-l5-n17-t2-f6", "portable"),
        ("banquet-l5-n300-t2-f6", "avx512"),
    ],
)
def test_under_sanitizers(target, isa):
    aes_proofs.check_under_sanitizers(target, isa)


@pytest.mark.slow
@pytest.mark.parametrize("level", [None, "-O0"])
def test_secrets(level):
    aes_proofs.check_secrets("banquet-l1-n16", "avx2", level=level)


@pytest.mark.slow
@pytest.mark.parametrize("isa", ["portable", "avx2", "avx512"])
@pytest.mark.parametrize(("cc", "level"), aes_proofs.COMPILERS_AND_LEVELS)
def test_secrets_with_every_compiler(isa, cc, level):
    # Frames are deepest with the longest key, the largest field and the widest vectors.
    aes_proofs.check_secrets("banquet-l5-n33-t2-f6", isa, cc, level)


@pytest.mark.slow
def test_clang_with_gfni_gives_the_same_bytes():
    aes_proofs.check_clang_agrees("banquet-l1-n16")
