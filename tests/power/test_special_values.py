"""Leaks that need what chance never brings: a valid tag, two particular words, another length."""

import pytest

from cores_support import functions
from power_support import power, power_by_function, verdicts

WEIGHT = ("--leakage", "weight")
HEAD = """
#include <stddef.h>
#include <sigscope_marks.h>
typedef volatile unsigned word;
static unsigned held(unsigned value) { __asm__ volatile("" : "+r"(value)); return value; }
"""
KERNEL = """
#include "sigscope_kernel.h"
void sigscope_kernel(uint8_t *out, const uint8_t *secret, const uint8_t *in, size_t size) {
    word x[2] = {*(const unsigned *)secret, 0}, sink;
    SIGSCOPE_SHARES((void *)x, 2, 4);
    sink = x[0];
    BODY
}
"""


def test_whether_a_tag_is_valid_is_secret_unless_it_is_declassified(tmp_path):
    """The comparison comes before the trace, and stands for a masked one."""
    source = """
    void make(word *tag, word *key) { *tag = 77 * *key + 5; }
    unsigned check(word *tag, word *key, word *other) {
        word valid[2] = {held(*tag == 77 * *key + 5), 0};
        SIGSCOPE_SHARES((void *)valid, 2, 4);
        *other = ~*other;
        return valid[0] ^ valid[1];
    }
    """
    table = 'function = "check"\n'
    table += 'prepare = { function = "make", arguments = ["argument 1", "argument 2"] }\n'
    tables = {"hidden": table, "shown": table + 'returns = "public"'}
    arguments = {name: ["public[4]", "secret[4]", "shares[2][4]"] for name in tables}
    folder = functions(tmp_path, "f.c", HEAD + source, arguments, **tables)
    rows = power_by_function(folder, *WEIGHT, "--runs", 200, status=1)
    assert verdicts(rows) == {"hidden": "leak", "shown": "pass"}


@pytest.mark.slow
def test_a_leak_that_needs_two_particular_words_is_found(tmp_path):
    source = """
    void branches(word *out, word *x, unsigned mode, word *known) {
        *out = x[0];
        if (mode == 3 && known[1] == 0xcafe1234) *out = x[0] ^ x[1];
    }
    void selects(word *out, word *x, unsigned mode, word *known) {
        unsigned guard = held(mode ^ 7) | held(known[0] ^ 0x1234567);
        guard = held((guard | -guard) >> 31);
        *out = held(x[0] & 1) ^ held(x[1] >> guard & 1);
    }
    void sound(word *out, word *x, unsigned mode, word *known) {
        *out = x[0];
        if (mode == 3 && known[1] == 0xcafe1234) *out = ~x[1];
    }
    """
    arguments = ["out[4]", "shares[2][4]", "public uint32", "public[8]"]
    tables = dict.fromkeys(("branches", "selects", "sound"), arguments)
    rows = power_by_function(
        functions(tmp_path, "f.c", HEAD + source, tables), *WEIGHT, "--runs", 16_000, status=1
    )
    assert verdicts(rows) == {"branches": "leak", "selects": "leak", "sound": "pass"}
    assert rows["branches"].findings[0].case.startswith("with the words 0x3, ")
    assert rows["sound"].coverage.unreached_bytes == 0


@pytest.mark.parametrize(
    ("body", "length", "traces"),
    [
        ("if (size % 4) sink = x[0] ^ x[1];", 301, 800),
        pytest.param("if (size == 77) sink = x[0] ^ x[1];", 77, 24_000, marks=pytest.mark.slow),
        pytest.param(
            "sink = held(x[0] & 1) ^ held(x[1] >> (size + 31) % 32 & 1);",
            1,
            2400,
            marks=pytest.mark.slow,
        ),
    ],
)
def test_a_leak_at_another_length_of_message_is_found(tmp_path, body, length, traces):
    (kernel := tmp_path / "f.c").write_text(HEAD + KERNEL.replace("BODY", body))
    (row,) = power(kernel, *WEIGHT, "--runs", traces, status=1)
    assert row.findings[0].case == f"with --message-bytes {length}"


@pytest.mark.slow
def test_a_pass_gives_its_lengths_and_those_that_failed(tmp_path):
    body = "if (!size) *(word *)0x70000000 = 0;"
    (kernel := tmp_path / "f.c").write_text(HEAD + KERNEL.replace("BODY", body))
    (row,) = power(kernel, *WEIGHT, "--runs", 2400, status=0)
    assert row.coverage.message_bytes == (1, 301)
    assert row.coverage.gaps == ["--message-bytes 0, on which it fails"]


@pytest.mark.slow
def test_code_that_only_an_invalid_ciphertext_reaches_is_tested(tmp_path):
    source = """
    #include <string.h>
    #include "api.h"
    int randombytes(uint8_t *out, size_t size);
    int crypto_kem_keypair(uint8_t *pk, uint8_t *sk) {
        memset(pk, 0, 4);
        return randombytes(sk, 4);
    }
    int crypto_kem_enc(uint8_t *ct, uint8_t *ss, const uint8_t *pk) {
        randombytes(ss, 4);
        memcpy(ct, ss, 4), memcpy(ct + 4, ss, 4);
        return 0;
    }
    int crypto_kem_dec(uint8_t *ss, const uint8_t *ct, const uint8_t *sk) {
        word x[2] = {*(const unsigned *)sk, 0}, *halves = (word *)ct;
        SIGSCOPE_SHARES((void *)x, 2, 4);
        *(word *)ss = x[0];
        *(word *)ss = halves[0] == halves[1] ? halves[0] : x[0] ^ x[1];
        return 0;
    }
    """
    sizes = {"PUBLICKEYBYTES": 4, "SECRETKEYBYTES": 4, "CIPHERTEXTBYTES": 8, "BYTES": 4}
    api = "".join(f"#define CRYPTO_{name} {size}\n" for name, size in sizes.items())
    (tmp_path / "api.h").write_text(api)
    (tmp_path / "kem.c").write_text(HEAD + source)
    *_, row = power(tmp_path, *WEIGHT, "--runs", 400, status=1)
    assert (row.op, row.verdict) == ("decaps", "leak")
    assert row.findings[0].case.startswith("with an invalid input")
