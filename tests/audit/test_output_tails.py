"""What a signer leaves past the length that it returns."""

import pytest

from audit_support import rows_of
from cores_support import on

# The signature has 32 to 47 bytes, of at most 128, and hides the key.
_SIGNER = """#include <string.h>
typedef unsigned char u8; typedef unsigned long long ull; int randombytes(u8 *, ull);
int crypto_sign_keypair(u8 *pk, u8 *sk) { memset(pk, 0, 64); return randombytes(sk, 64); }
static ull sign(u8 *sig, const u8 *m, ull n, const u8 *sk) {
    static unsigned calls;
    unsigned hash = 7, mixed = 0;
    for (ull i = 0; i < n && i < 32; i++) hash = (hash + m[i]) * 2654435761u;
    const unsigned size = 32 + n % 16;
    for (int i = 0; i < 64; i++) mixed = (mixed + sk[i]) * 2654435761u;
    for (unsigned i = 0; i < size; i++) sig[i] = (mixed = (mixed + hash + 1) * 2654435761u) >> 24;
    ENDING
    return size;
}
"""
_APIS = {
    "attached": """
        int crypto_sign(u8 *sm, ull *size, const u8 *m, ull n, const u8 *sk) {
            memmove(sm, m, n); *size = n + sign(sm + n, sm, n, sk); return -(*size == n); }
        int crypto_sign_open(u8 *m, ull *n, const u8 *sm, ull size, const u8 *pk) { return -1; }""",
    "detached": """
        int crypto_sign_signature(u8 *sig, ull *size, const u8 *m, ull n, const u8 *sk) {
            *size = sign(sig, m, n, sk); return -!*size; }
        int crypto_sign_verify(const u8 *s, ull size, const u8 *m, ull n, const u8 *pk) {
            return -1; }""",
}
_KEY = "memcpy(sig + size, sk, 16);"
_RARE = f"\nif (hash >> 4 == 0x1234567) {_KEY}\n"
LEAKS = {
    "key": _KEY,
    "one-byte": "sig[size] = sk[3];",
    "derived": "for (int i = 0; i < 16; i++) sig[112 + i] = sk[i] ^ 0x36;",
    "coins": "randombytes(sig + 64, 16);",
    "long-message": f"if (n > 1000) {_KEY}",
    "later-call": f"if (++calls % 16 == 0) {_KEY}",
    "rare-hash": _RARE,
    "failure": "if (n > 1000) return 0;",
}
CLEAN = {
    "nothing": "",
    "wiped": f"{_KEY} memset(sig + size, 0, 128 - size);",
    "masked": "for (unsigned i = 32; i < 96; i++) sig[i] = sk[i - 32] & (int)(i - size) >> 31;",
    "copy": "memcpy(sig + 64, sig, 32);",
    "moved-down": "memmove(sig + 2, sig, size); memmove(sig, sig + 2, size);",
}


def signer(folder, ending, *apis):
    sizes = {"PUBLICKEY": 64, "SECRETKEY": 64, "": 128}
    header = "".join(f"#define CRYPTO_{name}BYTES {size}\n" for name, size in sizes.items())
    (folder / "api.h").write_text(header)
    (folder / "sign.c").write_text(
        _SIGNER.replace("ENDING", ending) + "".join(map(_APIS.get, apis))
    )
    return folder


@pytest.mark.parametrize(
    ("name", "api"),
    [*((name, "attached") for name in LEAKS), ("key", "detached"), ("failure", "detached")],
)
def test_a_secret_in_the_tail_is_a_leak(tmp_path, name, api):
    row = rows_of(signer(tmp_path, LEAKS[name], api))["sign"]
    assert (row.verdict, {each.kind for each in row.findings}) == ("leak", {"residue"})
    assert ("random bytes" if name == "coins" else "secret key") in row.findings[0].origins[0]


@pytest.mark.parametrize("api", _APIS)
@pytest.mark.parametrize("name", CLEAN)
def test_public_bytes_in_the_tail_pass(tmp_path, name, api):
    assert rows_of(signer(tmp_path, CLEAN[name], api))["sign"].verdict == "pass"


def test_the_tail_on_a_core(tmp_path):
    rows = rows_of(signer(tmp_path, _KEY, "detached"), "taint", *on("rv32"))
    assert [each.kind for each in rows["sign"].findings] == ["residue"]


def test_a_rule_answers_a_forced_side_and_no_real_one(tmp_path):
    (tmp_path / "sigscope.toml").write_text(
        '[[audit.allow_line]]\nfunction = "sign"\nkinds = ["residue"]\nonly_if_forced = true\n'
        f'text = "{_RARE.strip()}"\nreason = "no message has that hash"\n'
    )
    assert rows_of(signer(tmp_path, _RARE, "attached"))["sign"].verdict == "pass"
    both = signer(tmp_path, _RARE + LEAKS["long-message"], "attached")
    assert rows_of(both)["sign"].verdict == "leak"


def test_residue_finds_a_key_just_past_a_detached_signature(tmp_path):
    findings = rows_of(signer(tmp_path, _KEY, "detached"), "residue")["sign"].findings
    assert any("past the length that it returns" in each.detail for each in findings)


def test_the_wrapper_of_a_detached_api_is_not_listed_as_unreached(tmp_path):
    coverage = rows_of(signer(tmp_path, "", "detached"))["sign"].coverage
    assert {each.function for each in coverage.unreached} <= {"sign"}
