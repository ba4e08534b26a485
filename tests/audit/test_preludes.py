"""What one function of a scheme leaves may make another leak."""

import pytest

from audit_support import audit_with, found, planted, rows_of
from cores_support import on
from sigscope.builders.artifact import build
from sigscope.builders.options import BuildOptions
from sigscope.targets.resolve import resolve_one

PLACES = [(), pytest.param(on("cortex-m4"), marks=pytest.mark.slow)]
START = """#include <string.h>
#include "api.h"
int randombytes(u8 *, size_t);
static volatile u8 table[256], kept;
#define LOOK_UP(index) { volatile u8 sink = table[index]; }
static int is_rare(const u8 *m, length n) {
    unsigned hash = 7;
    for (length i = 0; i < n && i < 8; i++) hash = (hash + m[i]) * 2654435761u;
    return hash >> 4 == 0x1234567;
}
"""
SIGNATURE = """int crypto_sign_keypair(u8 *pk, u8 *sk) {
    memset(pk, 0, 32), randombytes(sk, 32);
    {keygen}
    return 0;
}
int crypto_sign(u8 *sm, length *size, const u8 *m, length n, const u8 *sk) {
    {sign}
    memmove(sm + 32, m, n), memset(sm, 0, 32), *size = n + 32;
    return 0;
}
int crypto_sign_open(u8 *m, length *n, const u8 *sm, length size, const u8 *pk) {
    {verify}
    if (size < 32) return -1;
    memmove(m, sm + 32, *n = size - 32);
    return 0;
}
int crypto_sign_signature(u8 *sig, length *size, const u8 *m, length n, const u8 *sk) {
    {detached}
    memset(sig, 0, 32), *size = 32;
    return 0;
}
int crypto_sign_verify(const u8 *sig, length size, const u8 *m, length n, const u8 *pk) {
    {check}
    return 0;
}"""
KEM = """int crypto_kem_keypair(u8 *pk, u8 *sk) { memset(pk, 0, 32); return randombytes(sk, 32); }
int crypto_kem_enc(u8 *ct, u8 *ss, const u8 *pk) {
    {enc}
    randombytes(ct, 32), memcpy(ss, ct, 32);
    return 0;
}
int crypto_kem_dec(u8 *ss, const u8 *ct, const u8 *sk) {
    {dec}
    memcpy(ss, ct, 32);
    return 0;
}"""
USES_KEPT = "LOOK_UP(kept) /* LEAK: address */"
OBEYS_FLAG = "if (kept) LOOK_UP(sk[0]) /* LEAK: address */"
IF_INVALID = (
    "u8 any = 0; for (length i = 0; i < size; i++) any |= sig[i];\n"
    "if (any) { kept = 1; return -1; }"
)


def scheme(folder, source=SIGNATURE, **bodies):
    names = ("PUBLICKEY", "SECRETKEY", "", *(["CIPHERTEXT"] if source == KEM else []))
    types = "typedef unsigned char u8; typedef unsigned long long length;\n"
    (folder / "api.h").write_text("".join(f"#define CRYPTO_{n}BYTES 32\n" for n in names) + types)
    for place in ("keygen", "sign", "verify", "detached", "check", "enc", "dec"):
        source = source.replace(f"{{{place}}}", bodies.get(place, ""))
    (folder / "code.c").write_text(START + source)
    return folder


def leak_in(folder, operation, *options):
    rows = rows_of(folder, "taint", "--search", 0.02, *options)
    assert {name for name, row in rows.items() if row.verdict != "pass"} == {operation}
    assert found(rows[operation]) == planted(folder / "code.c")
    return rows[operation].findings[0]


@pytest.mark.parametrize("where", PLACES)
def test_a_key_that_one_api_keeps_is_followed_into_another_and_replayed(where, tmp_path):
    finding = leak_in(scheme(tmp_path, detached="kept = sk[0];", sign=USES_KEPT), "sign", *where)
    assert finding.case == "after signing through its detached API"
    assert finding.origins == ["the secret key, kept since signing through its detached API"]
    token = finding.replay.rpartition(" ")[2]
    [again] = audit_with("taint", tmp_path, "--search", 0.02, *where, token)
    assert found(again) == planted(tmp_path / "code.c")


@pytest.mark.parametrize(
    ("bodies", "operation", "case"),
    [
        (
            {"check": IF_INVALID, "detached": OBEYS_FLAG},
            "sign",
            "through its detached API, after verifying through its detached API",
        ),
        ({"sign": "kept = sk[0];", "verify": USES_KEPT}, "sign", "in verifying, after signing"),
        (
            {"check": "if (size != 32) kept = 1;", "sign": OBEYS_FLAG},
            "sign",
            "after verifying through its detached API with a signature of the wrong length",
        ),
        *(
            pytest.param(*each, marks=pytest.mark.slow)
            for each in (
                ({"sign": "kept = sk[0];", "keygen": USES_KEPT}, "keygen", "after signing"),
                ({"detached": "kept = sk[0];", "verify": USES_KEPT}, "sign", "in verifying"),
                (
                    {"verify": "if (is_rare(sm + 32, size - 32)) kept = 1;", "sign": OBEYS_FLAG},
                    "sign",
                    "after verifying, if the branch",
                ),
                (
                    {"detached": "if (n > 60000) kept = sk[0];", "sign": USES_KEPT},
                    "sign",
                    "after signing",
                ),
                (
                    {"sign": "kept = sk[0];", "verify": f"if (size < 32) {USES_KEPT}"},
                    "sign",
                    "in verifying",
                ),
                (
                    {"keygen": "kept = sk[0];", "sign": "kept = 0;", "verify": USES_KEPT},
                    "sign",
                    "in verifying, after key generation",
                ),
                (
                    {
                        "check": "if (kept == 0) kept = 1;",
                        "detached": "if (kept == 1) kept = 2;",
                        "keygen": "if (kept == 2) LOOK_UP(sk[0]) /* LEAK: address */",
                    },
                    "keygen",
                    "after",
                ),
                (
                    {
                        "verify": "if (kept == 1) kept = 2;",
                        "detached": "if (kept == 0) kept = 1;",
                        "sign": "if (kept == 2) LOOK_UP(sk[0]) /* LEAK: address */",
                    },
                    "sign",
                    "after",
                ),
                (
                    {"source": KEM, "dec": "kept = sk[0];", "enc": USES_KEPT},
                    "encaps",
                    "after decaps",
                ),
            )
        ),
    ],
)
def test_each_function_is_called_after_those_that_leave_something(
    bodies, operation, case, tmp_path
):
    assert leak_in(scheme(tmp_path, **bodies), operation).case.startswith(case)


def test_the_compilers_record_of_the_cpu_is_no_state_but_a_flag_beside_it_is(tmp_path):
    asks = 'if (__builtin_cpu_supports("avx2")) sm[0] = 1;'
    for body, is_kept in ((asks, False), (f"{asks} sm[1] = kept++;", True)):
        source = scheme(tmp_path, sign=body) / "code.c"
        variables = "static u8 kept;" if is_kept else ""
        source.write_text(
            source.read_text().replace("static volatile u8 table[256], kept;", variables)
        )
        assert build(resolve_one(str(tmp_path)), BuildOptions()).may_keep_state == is_kept


@pytest.mark.parametrize("where", PLACES)
def test_errno_is_a_state(where, tmp_path):
    bodies = {"check": "errno = EINVAL;", "sign": OBEYS_FLAG.replace("kept", "errno")}
    source = scheme(tmp_path, **bodies) / "code.c"
    text = source.read_text().replace("volatile u8 table[256], kept", "const u8 table[256] = {1}")
    source.write_text(f"#include <errno.h>\n{text}")
    assert leak_in(tmp_path, "sign", *where).case.startswith("after verifying")


@pytest.mark.parametrize("where", PLACES)
@pytest.mark.parametrize("rare_side", ["kept = 1;", "{ kept = 1; return -1; }"])
@pytest.mark.slow
def test_a_rare_side_that_leaves_a_state_is_seen_out_of_long_calls(where, rare_side, tmp_path):
    work = "for (volatile int i = 0; i < 300000; i++) {}\n"
    others = "".join(f"if (is_rare(sig + {n}, 8)) LOOK_UP({n})\n" for n in range(4))
    scratch = "".join(f"if (is_rare(m + {n}, 8)) table[{n}] = 1;\n" for n in range(1, 20))
    check = f"{scratch}if (is_rare(m, n)) {rare_side}\n{others}{work}"
    leak_in(scheme(tmp_path, check=check, sign=work + OBEYS_FLAG), "sign", *where)


@pytest.mark.parametrize("where", PLACES)
@pytest.mark.parametrize(
    "condition",
    [
        "size == 48",
        *(
            pytest.param(each, marks=pytest.mark.slow)
            for each in ("size > 32", "n == 48", "!m", "is_rare(sig, size) && n > 1024")
        ),
    ],
)
def test_anyone_may_choose_what_a_detached_verifier_gets(where, condition, tmp_path):
    check = f"if (!size) return -1;\nif ({condition}) kept = 1;"
    scheme(tmp_path, check=check, detached=OBEYS_FLAG)
    (tmp_path / "sigscope.toml").write_text('api = "detached"')
    leak_in(tmp_path, "sign", *where)


@pytest.mark.parametrize("where", PLACES)
@pytest.mark.parametrize(
    ("start", "end"),
    [
        ("volatile u8 copy[512];", ""),
        pytest.param(
            "volatile u8 *copy = malloc(512);", "free((u8 *)copy);", marks=pytest.mark.slow
        ),
    ],
)
def test_a_verifier_may_meet_what_signing_left_behind(where, start, end, tmp_path):
    detached = f"{start} for (int i = 0; i < 512; i++) copy[i] = sk[i % 32];\n{end}"
    check = f"{start} for (length i = 0; i < size; i++) copy[200 + i] = sig[i];\n"
    check += f"LOOK_UP(copy[230]) /* LEAK: address */\n{end}"
    source = scheme(tmp_path, detached=detached, check=check) / "code.c"
    text = source.read_text().replace("volatile u8 table[256], kept", "const u8 table[256] = {1}")
    source.write_text(f"#include <stdlib.h>\n{text}")
    assert "a signature of the wrong length" in leak_in(tmp_path, "sign", *where).case


@pytest.mark.slow
@pytest.mark.parametrize(
    ("check", "verdict"),
    [
        ("kept++; return -1;", "pass"),
        ("if (!size) __builtin_trap();", "pass"),
        ("if (!size) __builtin_trap(); if (size == 33) kept = 1;", "inconclusive"),
        ("if (!is_rare(m, n)) __builtin_trap(); kept = 1;", "inconclusive"),
    ],
)
def test_a_crash_of_a_verifier_is_no_pass_if_it_may_hide_a_state(check, verdict, tmp_path):
    rows = rows_of(scheme(tmp_path, check=check), "taint", "--search", 0.02)
    assert rows["sign"].verdict == verdict
