"""[functions.NAME], `setup` and `context`."""

import pytest

from audit_support import audit, audit_with, found, planted
from import_support import API_H, TOY_C, cc, tree
from nist_api import first_answer
from support import PROJECT, refusal, results_of, sigscope

TAG_C = """#include <stddef.h>
#include <stdint.h>
int sound(const uint8_t *a, const uint8_t *b, size_t size) {
    unsigned difference = 0;
    for (size_t i = 0; i < size; i++) difference |= a[i] ^ b[i];
    return (int)((difference - 1) >> 31);
}
int leaky(const volatile uint8_t *a, const uint8_t *b, size_t size) {
    for (size_t i = 0; i < size; i++)
        if (a[i] != b[i]) return 0; /* LEAK: branch */
    return 1;
}
static int hidden(int16_t value) { return value >> 15; }
long wide(void) { return 1L << 32; }
int user(int16_t value) { return hidden(value); }
"""
COMPARING = 'arguments = ["secret[16]", "public[16]", 16]\nreturns = "public"\n'
BOTH = f"[functions.sound]\n{COMPARING}[functions.leaky]\n{COMPARING}"


def functions(folder, tables, source=TAG_C):
    manifest = f'name = "tag"\nsources = ["tag.c"]\n{tables}'
    return tree(folder, {"tag.c": source, "sigscope.toml": manifest})


def test_each_function_is_measured_checked_and_audited(tmp_path):
    folder = functions(tmp_path, BOTH)
    rows = results_of("bench", folder, "--runs", 5).benchmarks
    assert {(row.target, row.op) for row in rows} == {("tag:sound", "call"), ("tag:leaky", "call")}
    assert {row.verdict for row in results_of("check", f"{folder}:sound").checks} == {"pass"}
    outcomes = {row.target: row for row in audit_with("taint", folder)}
    assert outcomes["tag:sound"].verdict == "pass"
    assert found(outcomes["tag:leaky"]) == planted(folder / "tag.c")


@pytest.mark.slow
def test_a_function_of_a_prebuilt_library_is_audited(tmp_path):
    tree(tmp_path, {"tag.c": TAG_C, "sigscope.toml": f'prebuilt = ["libtag.so"]\n{BOTH}'})
    cc(tmp_path, "-shared", "tag.c", "-o", "libtag.so")
    assert [row.verdict for row in audit_with("taint", tmp_path)] == ["pass", "leak"]
    assert "prebuilt" in sigscope("list", tmp_path).stdout


def test_a_static_function_takes_a_secret_by_value(tmp_path):
    folder = functions(tmp_path, '[functions.hidden]\narguments = ["secret int16"]')
    assert [row.verdict for row in audit_with("taint", folder)] == ["pass"]


def test_a_function_with_no_secret_does_not_pass(tmp_path):
    folder = functions(tmp_path, '[functions.leaky]\narguments = ["public[4]", "public[4]", 4]')
    assert [row.verdict for row in audit_with("taint", folder)] == ["inconclusive"]


def test_arguments_arrive_as_described(tmp_path):
    source = """#include <stdint.h>
    #include <string.h>
    void make(uint8_t *key) { key[0] = 42; }
    int use(uint8_t *key, uint8_t *fixed, uint8_t *zeros, long number, void *null) {
        return key[0] == 42 && !memcmp(fixed, "\\x01\\xfe", 2)
            && !zeros[7] && number == -3 && !null;
    }"""
    table = """[functions.use]
    arguments = ["secret[8]", "hex:01fe", "zero[8]", -3, "null"]
    returns = 1
    """
    prepare = 'prepare = { function = "make", arguments = ["argument 1"] }'
    sigscope("bench", functions(tmp_path / "ready", table + prepare, source), "--runs", 5)
    sigscope("bench", functions(tmp_path / "unready", table, source), "--runs", 5, status=1)


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ('[functions.sound]\narguments = ["secret[16]", 16]', "takes 3 arguments"),
        (
            '[functions.sound]\narguments = ["secret[16]", 16, 16]',
            "argument 2 of sound is a pointer",
        ),
        ('[functions.sound]\narguments = ["secrit[16]"]', "is no argument"),
        ('[functions.sound]\narguments = ["secret[0]"]', "between 1 byte and 1 GiB"),
        ("[functions.user]\narguments = [65536]", "too few for 65536"),
        ("[functions.wide]\narguments = []\nreturns = 0", "no 32-bit int"),
        ("[functions.absent]\narguments = []", "absent"),
    ],
)
def test_a_wrong_description_is_refused(tmp_path, table, message):
    finished = sigscope("bench", functions(tmp_path, table), status=2)
    assert message in " ".join((finished.stdout + finished.stderr).split())


def test_the_libsodium_example():
    example = PROJECT / "examples/libsodium"
    rows = results_of("bench", example, "--runs", 20).benchmarks
    assert [row.target.rpartition(":")[2] for row in rows] == [
        "crypto_verify_32",
        "crypto_scalarmult",
    ]
    assert {row.verdict for row in audit(example, "--engine", "trace")} == {"pass"}


def test_setup_runs_once_and_is_not_counted(toy):
    prelude = """static int set_ups;
    int start(void) { for (volatile int i = 0; i < 1000000; i++) {} set_ups++; return 0; }"""
    folder = toy(prelude=prelude, keygen="if (set_ups != 1) return 1;")
    sigscope("bench", folder, "--runs", 3, status=1)
    tree(folder, {"sigscope.toml": 'setup = "start"'})
    rows = results_of("bench", folder, "--runs", 3, "--counter", "instructions").benchmarks
    assert max(row.mean for row in rows) < 100_000


@pytest.mark.parametrize(("command", "status"), [("bench", 1), ("check", 1), ("audit", 2)])
def test_a_setup_that_fails_gives_no_result(toy, command, status):
    folder = tree(toy(prelude="int start(void) { return -1; }"), {"sigscope.toml": 'setup="start"'})
    finished = sigscope(command, folder, "--budget", 0.2, status=status)
    assert "returned -1" in finished.stdout + finished.stderr


def test_a_preparation_may_fill_an_output(tmp_path):
    source = "void fill(char *out) { *out = 1; }\nvoid use(char *out, char *key) { *out ^= *key; }"
    table = """[functions.use]
    arguments = ["out[1]", "secret[1]"]
    prepare = { function = "fill", arguments = ["argument 1"] }"""
    [row] = audit_with("taint", functions(tmp_path, table, source))
    assert row.verdict == "pass"


def test_a_preparation_that_fails_gives_no_pass(tmp_path):
    source = """volatile char table[256];
    int fail(char *key) { return -1; }
    _Bool refuse(char *key) { return 0; }
    int make(char *key) { *key = 1; return 1; }
    void use(unsigned char *key) { table[0] = *key; }"""
    preparations = {"fail": "", "refuse": "", "make": ", returns = 1"}
    tables = "".join(
        f'[functions.{name}ing]\nfunction = "use"\narguments = ["secret[1]"]\n'
        f'prepare = {{ function = "{name}", arguments = ["argument 1"]{more} }}\n'
        for name, more in preparations.items()
    )
    rows = audit_with("taint", functions(tmp_path, tables, source), "--search", 0)
    assert [row.verdict for row in rows] == ["error", "error", "pass"]
    assert "fail returned -1" in rows[0].reason
    assert "its failure would go unseen" in rows[1].reason


def test_a_stray_source_does_not_hide_an_installed_library(tmp_path):
    manifest = (PROJECT / "examples/libsodium/sigscope.toml").read_text()
    sigscope("bench", tree(tmp_path, {"sigscope.toml": manifest, "a.c": "int a;"}), "--runs", 2)


CONTEXT_C = """
#include <string.h>
int crypto_sign_ctx(unsigned char *sm, unsigned long long *smlen, const unsigned char *m,
                    unsigned long long mlen, const unsigned char *ctx, size_t ctxlen,
                    const unsigned char *sk) {
    return ctxlen != 4 || memcmp(ctx, "a\\"\\\\b", 4) || crypto_sign(sm, smlen, m, mlen, sk);
}
int crypto_sign_open_ctx(unsigned char *m, unsigned long long *mlen, const unsigned char *sm,
                         unsigned long long smlen, const unsigned char *ctx, size_t ctxlen,
                         const unsigned char *pk) {
    return ctxlen != 4 || crypto_sign_open(m, mlen, sm, smlen, pk);
}
"""


def test_a_context_reaches_the_functions_that_take_one(tmp_path):
    files = {"api.h": API_H, "sigscope.toml": "context = 'a\"\\b'"}
    record = first_answer(tree(tmp_path / "with", files | {"toy.c": TOY_C + CONTEXT_C}))
    assert record["sm"][16:] == record["msg"]
    without = tree(tmp_path / "without", files | {"toy.c": TOY_C})
    assert "both take a context" in refusal("kat", without)


SHORT_C = """#include <immintrin.h>
#include <stdint.h>
volatile uint8_t table[256];
void late(const volatile uint8_t *key) { table[0] = table[key[16]]; }
void rare(const volatile uint8_t *key, const uint32_t *tag) { if (*tag == 77777) late(key); }
void spill(volatile uint8_t *out, const uint8_t *key) { out[4] = *key; }
int aligned(const __m128i *key) { return _mm_movemask_epi8(_mm_add_epi8(*key, *key)); }
"""
SHORT = {
    "late": '"secret[16]"',
    "rare": '"secret[16]", "public[4]"',
    "spill": '"out[4]", "secret[1]"',
    "aligned": '"secret[17]"',
}


@pytest.mark.slow
def test_a_buffer_that_is_declared_too_short_does_not_pass(tmp_path):
    tables = "".join(f"[functions.{name}]\narguments = [{each}]\n" for name, each in SHORT.items())
    folder = functions(tmp_path, tables, SHORT_C)
    *short, aligned = audit_with("taint", folder)
    short += audit_with("trace", f"{folder}:late")
    assert [row.verdict for row in (*short, aligned)] == ["inconclusive"] * 4 + ["pass"]
    for row, size in zip(short, (16, 16, 4, 16), strict=True):
        assert f"runs past the {size} bytes of `argument 1`" in row.reason


def test_a_small_variable_counts_as_static_data(tmp_path):
    files = {
        "a.c": "int next(void) { static int calls; return calls++; }",
        "sigscope.toml": 'sources = ["a.c"]\n[functions.next]\narguments = []',
    }
    [row] = results_of("bench", tree(tmp_path, files), "--runs", 2).benchmarks
    assert row.static_bytes == 4
