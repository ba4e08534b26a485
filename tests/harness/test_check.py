"""Each check must fail on the fault that it exists for, and only the checks that can see it."""

import re

import pytest

from support import TOY, built, need_tool, results_of, sigscope

READ = "(void)*(volatile const unsigned char *)"
IGNORE_ONE_BIT = "#define memcmp(a, b, n) (memcmp(a, b, 15) || (((char *)a)[15] ^ b[15]) & 0xbf)"
SIXTEEN_BITS = "\n#define checksum(tag, m, mlen) checksum(tag, m, (uint16_t)(mlen))\n"
ROUND_DOWN = "fesetround(FE_DOWNWARD);"
HEEDS_GENERATOR = (
    "#include <fenv.h>\n#define randombytes(...) if (randombytes(__VA_ARGS__)) return 1\n"
)
FAULTS = {
    "round-trip": {"sign": "if (mlen == 137) return 1;"},
    "repeatable": {"keygen": "static int calls; sk[0] += ++calls;"},
    "unchanged-inputs": {
        "prelude": "#define memcmp(a, b, n) (memcmp(a, b, n) ? *(char *)b ^= 1, 1 : 0)"
    },
    "unaligned": {"sign": "if ((uintptr_t)sk % 16 == 3) abort();"},
    "guard-pages": {"sign": f"{READ}(sk + 16);"},
    "sign-in-place": {"sign": "memset(sm, 0, 16);"},
    "open-in-place": {"verify": "if (smlen > 16) memset(m, 0, smlen - 16);"},
    "wrong-key": {"keygen": "memset(sk, 1, 16);"},
    "empty-input": {"verify": f"{READ}sm;"},
    "truncated": {"verify": f"if (smlen > 1) {READ}(sm + 15);"},
    "lengthened": {"verify": "if (smlen == 50 && !sm[48] && !sm[49]) smlen -= 2;"},
    "bit-flips": {"prelude": IGNORE_ONE_BIT},
    "silent": {"keygen": 'printf("debug");'},
    "two-keys": {
        "prelude": "static unsigned char last[16]; static int made;",
        "keygen": "memcpy(last, sk, 16); made = 1;",
        "sign": "sk = made ? last : sk;",
    },
    "fresh-process": {
        "prelude": "static int ready;",
        "keygen": "ready = 1;",
        "verify": "if (!ready) return 1;",
    },
    "long-message": {"sign": SIXTEEN_BITS},
    "junk-input": {"verify": "if (smlen == 48 && !(sm[0] | sm[1] | sm[15])) return *mlen = 0;"},
    "heap-growth": {"verify": "if (smlen < 16) { void *volatile lost = malloc(24); (void)lost; }"},
    "key-flips": {"verify": "if (pk[9] & 4) abort();", "keygen": "sk[9] |= 4;"},
    "calling-convention": {"sign": ROUND_DOWN},
    "memory-errors": {"verify": "volatile char own[48]; if (smlen == 50) own[smlen - 2] = 0;"},
}
WARNINGS = {
    "threads": {
        "verify": """static unsigned char key[16]; pk = memcpy(key, pk, 16);
            for (int i = 0; i < 1000; i++) __asm__ volatile("" : : "r"(key) : "memory");"""
    },
    "generator-failure": {"sign": "unsigned char salt[4]; (randombytes)(salt, sizeof salt);"},
}
NAMES = [*FAULTS, *WARNINGS]


@pytest.fixture
def careful(toy):
    """A toy that gives up when its generator fails."""

    def make(*name, prelude="", **hooks):
        return toy(*name, prelude=HEEDS_GENERATOR + prelude, **hooks)

    return make


def check(folder, *options, status=1):
    rows = results_of("check", folder, "--budget", 600, *options, status=status).checks
    return {row.name: row for row in rows}


def having(verdict, rows):
    return {name for name, row in rows.items() if row.verdict == verdict}


def test_a_sound_target_passes_every_case(careful):
    rows = check(careful(), "--strict", status=0)
    assert rows.pop("contexts").verdict == "skipped"
    assert sorted(rows) == sorted(NAMES)
    assert all(row.verdict == "pass" and row.cases == row.planned for row in rows.values())
    assert (rows["bit-flips"].cases, rows["key-flips"].cases) == (8 * 48, 8 * 16)
    assert rows["key-flips"].ignored_bits is None


@pytest.mark.parametrize("name", FAULTS)
def test_each_check_finds_its_fault(careful, name):
    quicker = [] if name == "memory-errors" else ["--skip", "memory-errors", "--skip", "threads"]
    rows = check(careful(**FAULTS[name]), *quicker)
    assert having("fail", rows) == {name}
    assert having("warning", rows) | having("not-run", rows) == set()


@pytest.mark.parametrize("name", WARNINGS)
def test_what_the_api_never_promised_fails_only_when_strict(careful, name):
    folder = careful(**WARNINGS[name])
    said = sigscope("check", folder, "--only", name, "--only", "wrong-key").stdout
    assert "1 of 2 checks pass, 1 warning" in said
    assert f"only with --strict: warning {name}" in " ".join(said.split())
    assert having("fail", check(folder, "--only", name, "--strict")) == {name}


LEAK = "{ void *volatile lost = malloc(24); (void)lost; }"
ENDS_ALONE = (
    "((n) > 999 ? checksum(t, m, 200), checksum(t, m + (n) - 200, 200) : checksum(t, m, n))"
)
RARE_FAULTS = {
    "round-trip": {"verify": "unsigned long long lost; if (smlen == 16) mlen = &lost;"},
    "heap-growth": {"sign": f"static int calls; if (!mlen && ++calls % 2) {LEAK}"},
    "long-message": {"sign": f"\n#define checksum(t, m, n) {ENDS_ALONE}\n"},
    "silent": {"prelude": '#define memcmp(a, b, n) (memcmp(a, b, n) && puts("invalid"))'},
}


@pytest.mark.parametrize("name", RARE_FAULTS)
def test_a_check_alone_finds_a_fault_that_few_calls_show(toy, name):
    assert having("fail", check(toy(**RARE_FAULTS[name]), "--only", name)) == {name}


def test_state_under_a_lock_and_a_table_made_once_are_sound(careful):
    prelude = """#include <pthread.h>
        static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
        static void *volatile table;
        static volatile unsigned long long shared;"""
    verify = """pthread_mutex_lock(&lock);
        table = table ? table : malloc(1000);
        for (int i = 0; i < 100; i++) shared = pk[0], smlen += shared - pk[0];
        pthread_mutex_unlock(&lock);
        void *volatile blocks[] = {calloc(1, 40), aligned_alloc(64, 192)};
        free(blocks[0]), free(blocks[1]);"""
    options = ("--only", "threads", "--only", "heap-growth", "--strict")
    assert (
        len(having("pass", check(careful(prelude=prelude, verify=verify), *options, status=0))) == 2
    )


@pytest.mark.parametrize("reaction", ["if (draw(sk, 16)) abort();", "while (draw(sk, 16));"])
def test_to_stop_or_to_wait_for_a_failing_generator_is_sound(toy, reaction):
    prelude = f"#define draw (randombytes)\n#define randombytes(...) {reaction}"
    check(toy(prelude=prelude), "--only", "generator-failure", "--strict", status=0)


def test_a_void_generator_is_skipped_and_is_no_pass(toy):
    folder = toy()
    source = folder / "toy.c"
    source.write_text(source.read_text().replace("int randombytes", "void randombytes"))
    said = sigscope("check", folder, "--skip", "memory-errors", "--strict").stdout
    assert "skipped generator-failure it declares its generator as void" in " ".join(said.split())
    assert f"{len(NAMES) - 2} of {len(NAMES) - 2} checks pass, 2 skipped" in said
    sigscope("check", folder, "--only", "generator-failure", status=3)


@pytest.mark.parametrize(
    ("name", "manifest", "status"),
    [("RAND_bytes", "", 0), ("my_rng", "rng_returns = 1", 0), ("my_rng", "", 1)],
)
def test_a_generator_that_returns_one_for_success(toy, name, manifest, status):
    prelude = f"int {name}(void *, int);\n#define randombytes(o, n) if ({name}(o, n) != 1) return 1"
    folder = toy(prelude=prelude)
    (folder / "sigscope.toml").write_text(f'rng = "{name}"\n{manifest}')
    said = sigscope("check", folder, "--only", "generator-failure", "--strict", status=status)
    assert ("set `rng_returns = 1`" in said.stdout) == bool(status)
    said = sigscope("bench", folder, "--runs", 1, status=status)
    assert ("set `rng_returns = 1`" in said.stderr) == bool(status)


def test_bits_of_a_key_that_the_format_ignores_are_listed_and_no_failure(toy):
    verify = "unsigned char own[16]; pk = memcpy(own, pk, 16); own[15] &= 0x3f;"
    folder = toy(keygen="sk[15] |= 0xc0;", verify=verify)
    [row] = check(folder, "--only", "key-flips", "--strict", status=0).values()
    assert (row.verdict, row.ignored_bits) == ("pass", [126, 127])
    assert "0xc0 of byte 15" in row.detail


def test_a_short_budget_flips_the_last_bits_first(toy):
    ignoring = "#define memcmp(a, b, n) (memcmp(a, b, 15) || (((char *)a)[15] ^ b[15]) & 0x7f)"
    options = ("--only", "bit-flips", "--budget", "0.000001")
    [row] = results_of("check", toy(prelude=ignoring), *options, status=1).checks
    assert (row.cases, row.planned) == (1, 384)


HEAP_OVERRUN = "volatile char *own = malloc(mlen); own[mlen] = 1; free((void *)own);"


@pytest.mark.parametrize(
    ("fault", "said"),
    [
        (HEAP_OVERRUN, "ASan found a heap-buffer-overflow"),
        ("volatile int wide = 1 << mlen; (void)wide;", "shift exponent 32"),
    ],
)
def test_a_memory_error_is_named_with_its_line(toy, fault, said):
    detail = check(toy(sign=fault), "--only", "memory-errors")["memory-errors"].detail
    assert said in detail
    assert "toy.c:32" in detail


@pytest.mark.parametrize(("fault", "status"), [("", 0), (HEAP_OVERRUN, 1)])
def test_prebuilt_code_runs_under_memcheck(toy, fault, status):
    need_tool("valgrind")
    library = built(toy(sign=fault)).path
    [row] = check(library, "--only", "memory-errors", status=status).values()
    assert ("Invalid write of size 1" if status else "under memcheck") in row.detail


def test_a_sanitizer_of_the_users_own_works_in_any_command(toy):
    flag = "--cflags=-fsanitize=address,undefined"
    rows = check(TOY, flag, "--skip", "memory-errors", status=0)
    assert having("skipped", rows) == {"contexts", "heap-growth"}
    said = sigscope("kat", toy(sign=HEAP_OVERRUN), flag, "--count", 1, status=1).stderr
    assert "heap-buffer-overflow" in said


def test_without_a_valid_signature_the_rest_do_not_pass(toy):
    rows = check(toy(verify="return 1;"))
    assert rows.pop("round-trip").verdict == "fail"
    assert {row.verdict for row in rows.values()} == {"not-run"}


def test_a_failure_gives_the_options_that_reproduce_it_and_spares_other_targets(toy):
    bad, quicker = toy("bad", **FAULTS["truncated"]), ("--skip", "memory-errors")
    report = sigscope("check", bad, TOY, *quicker, "--seed", 9, status=1).stdout
    assert "SIGSEGV" in report
    assert "--only truncated --seed 9" in report
    assert (
        f"toy, attached API: {len(NAMES) - 2} of {len(NAMES) - 1} checks pass, 1 warning" in report
    )
    sigscope("check", bad, "--only", "truncated", "--seed", 9, status=1)
    sigscope("check", bad, *quicker, "--skip", "truncated")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("sign", "status", "last"), [("", 0, "pass"), ("memset(sm, 0, 16);", 1, "not-run")]
)
def test_only_a_target_that_has_failed_is_given_up_on(toy, sign, status, last):
    target = toy(prelude="#include <unistd.h>", sign=sign, verify="if (smlen < 16) sleep(25);")
    names = ("sign-in-place", "empty-input", "truncated", "bit-flips")
    options = [word for name in names for word in ("--only", name)]
    rows = results_of("check", target, *options, "--budget", 0.1, status=status).checks
    assert rows[-1].verdict == last


def test_a_slow_target_says_how_many_runs_it_made(toy):
    slow = toy(prelude="#include <unistd.h>", verify="usleep(20000);")
    said = sigscope("check", slow, "--only", "bit-flips", "--budget", 0.5).stdout
    assert re.search(r"\d of 384 bits \((\d+%|under 1%)\) within the budget", said)
