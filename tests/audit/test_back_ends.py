"""Back ends that this CPU would not pick."""

import pytest

from audit_support import audit_with, found, kernel, planted
from sigscope.audit.taint import features
from support import need_isa

DISPATCH = r"""
    if (__builtin_cpu_supports("aes")) sink = 1;
    else if (__builtin_cpu_supports("avx2")) sink = table[secret[0]]; /* LEAK: address */
    else sink = 1000 / (secret[0] | 1); /* LEAK: division */
"""


def test_each_back_end_is_audited_unless_one_is_named(tmp_path):
    need_isa("avx2")
    folder = kernel(tmp_path, DISPATCH)
    rows = audit_with("taint", folder, "--search", 0)
    assert [row.verdict for row in rows] == ["pass", "leak", "leak"]
    assert found(rows[1]) | found(rows[2]) == planted(folder / "kernel.c")
    assert all(row.findings[0].witness.rival for row in rows[1:])
    [named] = audit_with("taint", folder, "--search", 0, isa="avx2")
    assert named.verdict == "pass"
    assert named.coverage.gaps == ["its other back ends, as --isa names one"]


# A constructor picks a function, so no branch of the audited call leads to the leak.
PICKING = r"""
#include <cpuid.h>
#include <sys/platform/x86.h>
#define HAS __builtin_cpu_supports
#define IS __builtin_cpu_is
static void safe(const uint8_t *secret) { sink = secret[0]; }
static void leaky(const uint8_t *secret) { sink = table[secret[0]]; /* LEAK: address */ }
static void (*volatile picked)(const uint8_t *);
static inline unsigned ecx_of(unsigned leaf) {
    unsigned a, b, c, d;
    __cpuid(leaf, a, b, c, d);
    return c;
}
__attribute__((constructor)) static void pick(void) {
    unsigned xcr0, high;
    __asm__ volatile("xgetbv" : "=a"(xcr0), "=d"(high) : "c"(0));
    __builtin_cpu_init();
    picked = CONDITION ? leaky : safe;
}"""


@pytest.mark.parametrize(
    ("condition", "needed", "name"),
    [
        ("(xcr0 & 6) != 6", "AVX2", "without AVX"),
        ("!CPU_FEATURE_ACTIVE(AVX2)", "AVX2", "without AVX2"),
        ('HAS("avx2") && !HAS("aes")', "AVX2", "without AES-NI"),
        ("!(ecx_of(0x80000001) & bit_LZCNT)", "LZCNT", "without LZCNT"),
        ("!(ecx_of(1) & bit_OSXSAVE)", "XSAVE", "without XSAVE"),
        ("!(ecx_of(1) & bit_CMPXCHG16B)", "SSSE3", "without any extension"),
        ("__get_cpuid_max(0, 0) < 7", "AVX2", "as on K8"),
        ('IS("sandybridge")', "AVX2", "as on Sandy Bridge"),
        ('IS("znver2")', "AVX-512", "as on Zen 2"),
        ('HAS("avx512vnni") && !HAS("avx512vbmi")', "AVX-512VBMI", "without AVX-512VBMI"),
    ],
)
def test_each_way_to_ask_the_cpu_is_answered(condition, needed, name, tmp_path):
    if needed not in features.present():
        pytest.skip(f"this CPU has no {needed}")
    folder = kernel(tmp_path, "picked(secret);", prelude=PICKING.replace("CONDITION", condition))
    first, second = audit_with("taint", folder, "--search", 0)
    assert (first.verdict, second.backend) == ("pass", f"portable {name}")
    assert found(second) == planted(folder / "kernel.c")


# The first makes addresses differ from process to process, and the second costs too.
READS_ENVIRONMENT = 'sink = !getenv("UNSET");'
VARYING_WORK = "for (volatile int i = getpid() % 1000; i; i--) {}"


@pytest.mark.parametrize(
    "start", ["", READS_ENVIRONMENT, pytest.param(VARYING_WORK, marks=pytest.mark.slow)]
)
def test_a_fallback_that_runs_no_new_code(start, tmp_path):
    need_isa("avx2")
    prelude = """#include <unistd.h>
    static SGS_NOINLINE void absorb(const uint8_t *bytes, volatile size_t size) {
        size_t i = __builtin_cpu_supports("avx2") ? size & -8 : 0;
        for (; i < size; i++) sink = table[bytes[i]]; /* LEAK: address */
    }"""
    folder = kernel(tmp_path, start + "absorb(input, 3); absorb(secret, 8);", prelude=prelude)
    first, second = audit_with("taint", folder, "--search", 0)
    assert (first.verdict, second.backend) == ("pass", "portable without AVX2")
    assert found(second) == planted(folder / "kernel.c")


@pytest.mark.parametrize(
    "body",
    [
        "volatile uint8_t pair[2] = {0, secret[0]}; index = pair[lacks];",
        '__asm__("test %1, %1; cmovne %2, %0" : "+r"(index) : "r"(lacks), "r"(+secret[0]));',
    ],
)
def test_a_feature_that_picks_only_data(body, tmp_path):
    need_isa("avx2")
    prelude = """static volatile unsigned lacks;
    __attribute__((constructor)) static void ask(void) {
        __builtin_cpu_init();
        lacks = !__builtin_cpu_supports("avx2");
    }"""
    body = f"unsigned index = 0; {body}\nsink = table[index]; /* LEAK: address */"
    folder = kernel(tmp_path, body, prelude=prelude)
    first, second = audit_with("taint", folder, "--search", 0)
    assert (first.verdict, second.backend) == ("pass", "portable without AVX2")
    assert found(second) == planted(folder / "kernel.c")


def test_what_memcheck_sees_goes_to_the_back_end_that_it_ran(tmp_path):
    need_isa("avx512")
    body = """volatile uint8_t *unset = malloc(1);
        if (__builtin_cpu_supports("avx512f")) sink = 1;
        else sink = table[*unset]; /* LEAK: address */"""
    folder = kernel(tmp_path, body)
    first, second = audit_with("taint", folder, "--search", 0)
    assert (first.verdict, found(second)) == ("pass", planted(folder / "kernel.c"))
    [named] = audit_with("taint", folder, "--search", 0, isa="avx512")
    assert named.verdict == "pass"
