"""Leaks that no input of the search sets off, and that are found all the same."""

import shlex
import shutil

import pytest

from audit_support import audit, audit_with, found, kernel, kernel_outcome, planted, rows_of
from cores_support import CORES, functions, on
from support import PROJECT, need_isa, sigscope

HELPERS = """
static SGS_NOINLINE int is_below(const volatile uint8_t *bytes, uint64_t bound) {
    if (*(const volatile uint64_t *)bytes < bound) { sink = 1; return 1; }
    return 0;
}
static SGS_NOINLINE void look_up(uint8_t index) {
    sink = table[index]; /* LEAK: address */
}
struct context { uint32_t calls; } *context;
"""
RULE = """[[audit.allow_line]]
function = "is_below"
text = "if (*(const volatile uint64_t *)bytes < bound) { sink = 1; return 1; }"
callers = ["sigscope_kernel"]
reason = "so"
"""
UNTAKEN = r"""
    static uint64_t calls;
    static volatile int is_variable_time;
    look_up(7);
    if (is_below(secret, -2)) sink = 2;
    if (is_below(secret + 8, 0xff00ULL << 48) + is_below(secret + 24, 1ULL << 62)) sink = 3;
    if (is_below(secret + 16, 9))
        sink = table[secret[0]]; /* LEAK: address */
    uint64_t digest = *(const volatile uint64_t *)(secret + 32);
    SIGSCOPE_DECLASSIFY(&digest, 8, "it is published");
    if (digest * digest == 12345)
        sink = 1000 / (secret[1] | 1); /* LEAK: division */
    if (++calls % 1000003 == 0)
        sink = table[secret[2]]; /* LEAK: address */
    if (!context) context = calloc(1, sizeof *context);
    if (++context->calls >> 30)
        sink = table[secret[3]]; /* LEAK: address */
    if (is_variable_time) sink = table[secret[4]];
    if (digest == 99) look_up(secret[5]);
    uint64_t word = *(const volatile uint64_t *)input;
    if (word * word == 54321)
        sink = table[secret[6]]; /* LEAK: address */
    volatile uint8_t chosen = 0;
    if (word * word == 98769) chosen = secret[8];
    sink = table[chosen]; /* LEAK: address */
    static volatile uint8_t kept, index;
    if (calls == 1ULL << 40) index = kept;
    sink = table[index]; /* LEAK: address */
    kept = secret[7];
"""


# In assembly, so that no compiler makes another instruction of it.
SELECTED = r"""
    const uint64_t word = *(const volatile uint64_t *)input, square = word * word;
    static const uint8_t zeros[8];
    static volatile int setting;
#define CHOSEN(code, value, first, other) ({ uint64_t x = (uint64_t)(first); \
    __asm__("cmp $54321, %1; " code : "+&r"(x) : "r"(value), "r"((uint64_t)(other)) : "cc"); x; })
    const uint64_t moved = CHOSEN("cmove %2, %0", square, 0, secret[0]);
    sink = table[moved]; /* LEAK: address */
    const uint8_t *pointer = (uint8_t *)CHOSEN("cmovne %2, %0", square, secret, zeros);
    sink = table[*pointer]; /* LEAK: address */
    const volatile uint8_t pair[2] = {0, secret[1]};
    const uint8_t by_flag = pair[CHOSEN("sete %b0", square, 0, 0)];
    sink = table[by_flag]; /* LEAK: address */
    const uint8_t by_mask = pair[CHOSEN("sbb %0, %0", square | 1ULL << 40, 0, 0) & 1];
    sink = table[by_mask]; /* LEAK: address */
    const uint64_t skipped = CHOSEN("je 1f; xor %0, %0; 1:", square, secret[2], 0);
    sink = table[skipped]; /* LEAK: address */
    uint32_t blended;
    __asm__("movd %1, %%xmm0; movd %2, %%xmm1; pxor %%xmm2, %%xmm2; pblendvb %%xmm1, %%xmm2;"
            "movd %%xmm2, %0" : "=r"(blended) : "r"(-(square == 99)), "r"(+secret[3])
            : "xmm0", "xmm1", "xmm2");
    sink = table[blended & 255]; /* LEAK: address */

    sink = table[CHOSEN("cmove %2, %0", (uint64_t)setting, 0, secret[4])];
    static volatile uint8_t past_the_limit[60000];
    const uint64_t large = 55000 + (square >> 56);
    memset((void *)past_the_limit + 54322, secret[5], 5000);
    sink = table[past_the_limit[CHOSEN("cmova %2, %0", large, large, 54321)]]; /* a clamp */
"""
PLANTED_EARLY = r"""
    static volatile uint8_t kept;
    sink = table[kept]; /* LEAK: address */
    const uint64_t word = *(const volatile uint64_t *)input;
    volatile uint8_t planted = 0;
    if (word * word == 54321) planted = secret[0];
    if (word * word == 98769) kept = secret[1];
    for (int i = 0; i < 100000; i++) sink++;
    sink = table[planted]; /* LEAK: address */
"""
# No bit of the input flows into these values. Each is made by branches alone.
COUNTED = r"""
#define BY_BRANCH(condition, statement) if (condition) { __asm__ volatile(""); statement; }
    static volatile int setting;
    int hints = 0, ups = 0, downs = 0, budget = 14;
    uint32_t digest = 1;
    volatile int in_memory = 0;
    for (int i = 0; i < 32; i++) {
        const uint8_t mixed = (uint8_t)(((const volatile uint8_t *)input)[i] * 167 + i * 29);
        BY_BRANCH(mixed >= 240, hints++; in_memory++)
        BY_BRANCH(mixed & 1, ups++; digest += 0x9e3779b9)
        BY_BRANCH(mixed & 2, downs++)
        BY_BRANCH(mixed < 4, budget--)
        digest *= 2654435761;
    }
    if (hints > 20)
        sink = table[secret[0]]; /* LEAK: address */
    if (in_memory == 21)
        sink = table[secret[1]]; /* LEAK: address */
    if (ups > downs + 28)
        sink = table[secret[2]]; /* LEAK: address */
    if (!budget)
        sink = table[secret[3]]; /* LEAK: address */
    if (digest == 0xdeadbeef)
        sink = table[secret[4]]; /* LEAK: address */
    volatile int tries = 0;
    while (tries < 7 && !((const volatile uint32_t *)input)[tries]) tries++;
    if (tries * tries == 25)
        sink = table[secret[8]]; /* LEAK: address */
    if (setting) sink = table[secret[5]];
    const volatile uint8_t past_the_end[26] = {[25] = secret[6]};
    sink = table[past_the_end[hints < 24 ? hints : 24]];
    static void *volatile blocks[2];
    static unsigned turn;
    void *old = blocks[turn ^= 1];
    if (!(blocks[turn] = malloc(turn ? 64 : 200000))) sink = table[secret[7]];
    free(old);
"""
IN_A_ROW = r"""
#define SQUARE(i) (((const volatile uint64_t *)input)[i] * ((const volatile uint64_t *)input)[i])
    static volatile int setting;
    if (SQUARE(0) == 54321 && SQUARE(1) == 98769 && SQUARE(2) == 12345)
        sink = table[secret[0]]; /* LEAK: address */
    if (SQUARE(0) == 33333) {
        if (setting) sink = table[secret[1]];
        const volatile uint8_t past_the_end[4] = {0, 0, 0, secret[2]};
        for (size_t i = 0; i < (SQUARE(1) & 2 | 1); i++) sink = table[past_the_end[i]];
        if (SQUARE(3) > 9) sink = 1;
        else sink = table[secret[3]]; /* LEAK: address */
    }
    static volatile uint32_t calls;
    calls++;
    if (SQUARE(1) == 55555) {
        sink = 1;
        if (calls == 1U << 30)
            sink = table[secret[5]]; /* LEAK: address */
    }
    volatile int is_armed = 0;
    if (SQUARE(2) == 77777) is_armed = 1;
    if (is_armed && SQUARE(3) == 11113)
        sink = table[secret[4]]; /* LEAK: address */
"""
# Each branch goes both ways, but never one way often enough.
HELD = r"""
    const volatile uint8_t *bytes = input;
    size_t same = 0;
    while (same < 100 && (uint8_t)(bytes[same % 32] * 167 + same * 91) < 128) same++;
    if (same == 100)
        sink = table[secret[0]]; /* LEAK: address */
    for (size_t tries = 0;; tries++) {
        if (tries == 3) {
            sink = table[secret[1]]; /* LEAK: address */
            break;
        }
        volatile uint16_t drawn = (uint16_t)(secret[tries + 8] * 257 + secret[tries + 16]);
        SIGSCOPE_DECLASSIFY((void *)&drawn, 2, "it is thrown away");
        if (drawn >= 64) break;
    }
    if (matches(bytes))
        sink = table[secret[2]]; /* LEAK: address */
"""
# Each count is met neither by one turn nor by a hold to the end.
RELEASED = r"""
#define SQUARE(i) (((const volatile uint32_t *)input)[i] * ((const volatile uint32_t *)input)[i])
    uint32_t digest = 0;
    for (int i = 0; i < 8; i++) digest = (digest + SQUARE(i)) * 0x9e3779b1;
    int tries = 0;
#pragma GCC unroll 1
    for (; tries < 7 && SQUARE(tries) + digest <= 16; tries++) sink++;
    if (tries == 5)
        sink = table[secret[0]]; /* LEAK: address */
    volatile int hits = 0;
    for (volatile int i = 0; i < 8; i++)
        if (SQUARE(i) == 54321) hits = hits + 1;
    if (hits == 3)
        sink = table[secret[1]]; /* LEAK: address */
    volatile uint8_t kept = secret[2];
    if (hits != 4) kept = 0;
    sink = table[kept]; /* LEAK: address */
    const uint8_t *volatile picked = hits == 6 ? secret : input;
    sink = table[*picked]; /* LEAK: address */
    volatile int same = 0;
    for (; same < 12 && SQUARE(same % 8) == 98769; same = same + 1)
        if (same == 2) sink = 5;
    if (same == 12)
        sink = table[secret[4]]; /* LEAK: address */
    if (hits > 8 || same > 12) sink = table[secret[5]];
"""
# Each side has run before, but on public values.
TAKEN_ELSEWHERE = r"""
#define SQUARE(i) (((const volatile uint32_t *)input)[i] * ((const volatile uint32_t *)input)[i])
    scale(input[0], 0);
    scale(secret[0], SQUARE(0) ^ 54321);
    const uint8_t *volatile keys[] = {input, input, secret, input}, *key = input;
    const uint32_t wanted = SQUARE(4);
    for (volatile int i = 0; i < 4; i++)
        if (SQUARE(i) * 77 + i * 8 * !SQUARE(0) == wanted) { key = keys[i]; break; }
    sink = table[*key]; /* LEAK: address */
    volatile uint8_t left = 0;
    for (volatile int attempt = 0; attempt < 10; attempt++) {
        left = secret[attempt];
        if (SQUARE(attempt % 8) != 98769) { left = 0; break; }
    }
    sink = table[left]; /* LEAK: address */
    volatile struct { uint8_t taken[8], secret; } beside = {{0}, secret[1]};
    unsigned count = 0;
    for (volatile int i = 0; i < 32 && count < 8; i++)
        if (input[i] < 251) beside.taken[count++] = input[i];
    while (count--) sink = table[beside.taken[count]];
"""
SCALE = r"""
static SGS_NOINLINE void scale(volatile uint8_t value, volatile uint32_t factor) {
    if (!factor)
        sink = table[value]; /* LEAK: address */
}
"""
MATCHES = r"""
static SGS_NOINLINE int matches(const volatile uint8_t *bytes) {
    for (volatile size_t i = 0; i < 200; i++)
        if ((bytes[i % 32] * 167 + i * i) % 8) return 0;
    return 1;
}
static SGS_NOINLINE int is_square(uint64_t word) { return word * word == 54321; }
"""
BEHIND_HELD = r"""
    static volatile uint32_t calls;
    calls++;
    const volatile int has_matched = matches(input), has_too = matches(input);
    if (calls == 1U << 31 && has_matched)
        sink = table[secret[2]]; /* LEAK: address */
    if (has_too && has_matched)
        sink = table[secret[3]]; /* LEAK: address */
    if (!matches(input)) return;
    if (calls > 1000000000)
        sink = table[secret[0]]; /* LEAK: address */
    volatile uint8_t other[32];
    for (int i = 0; i < 32; i++) other[i] = input[31 - i];
    if (matches(other))
        sink = table[secret[1]]; /* LEAK: address */
"""
LATER = r"""
    static volatile uint8_t old_key, epoch;
    const volatile uint64_t *words = (const volatile uint64_t *)input;
    for (volatile int slot = 0; slot < 6; slot++) {
        if (!is_square(words[0] + slot)) continue;
        if (slot == 2)
            sink = table[secret[0]]; /* LEAK: address */
        if (slot == 5)
            sink = table[secret[1]]; /* LEAK: address */
        break;
    }
    volatile uint8_t running = 0;
    for (volatile int round = 0; round < 4; round++) {
        if (is_square(words[3] + round)) {
            sink = table[running] + 1; /* LEAK: address */
            break;
        }
        if (round == 1) running = secret[3];
    }
    if (epoch) {
        sink = 1;
        if (is_square(words[1]))
            sink = table[old_key]; /* LEAK: address */
    }
    if (is_square(words[2])) old_key = secret[2], epoch++;
"""
# No input moves these counters, or plants these secrets.
RAISED_RARELY = r"""
#define SQUARE(i) (((const volatile uint64_t *)input)[i] * ((const volatile uint64_t *)input)[i])
    static volatile uint64_t sequence;
    static volatile uint32_t low, high, sent, setting = 1;
    static volatile uint8_t failures, first, second, third;
    if (failures >= 5)
        sink = table[secret[0]]; /* LEAK: address */
    if (SQUARE(0) == 54321) failures++;
    if (SQUARE(1) == 98769 && ++sequence >= 1ULL << 48)
        sink = table[secret[1]]; /* LEAK: address */
    if (SQUARE(2) == 12345 && (sent += 1400) > 1U << 30)
        sink = table[secret[2]]; /* LEAK: address */
    if (++low == 0 && ++high == 0)
        sink = table[secret[3]]; /* LEAK: address */
    sink = table[third]; /* LEAK: address */
    third = second, second = first;
    if (SQUARE(3) == 33333) first = secret[4];
    if (!setting) sink = table[secret[5]];
"""
FAR_AND_WIDE = r"""
#define SQUARE(i) (((const volatile uint64_t *)input)[i] * ((const volatile uint64_t *)input)[i])
    static volatile uint32_t sent, state, chain[7];
    if (sent >= 3U << 30)
        sink = table[secret[0]]; /* LEAK: address */
    if (SQUARE(0) == 54321) sent += 0x1234567;
    if (SQUARE(1) == 98769) state += 0x9e3779b9;
    if (state == 0xdeadbeef)
        sink = table[secret[1]]; /* LEAK: address */
    static volatile uint8_t *volatile on_heap;
    if (!on_heap) on_heap = calloc(1, 1);
    if (*on_heap)
        sink = table[secret[3]] + 1, *on_heap = 0; /* LEAK: address */
    if (SQUARE(3) == 33333) *on_heap = 1;
    if (SQUARE(2) == 12345) chain[0]++;
#define LINK(i) if (chain[i] > 9) chain[i + 1]++;
    LINK(0) LINK(1) LINK(2) LINK(3) LINK(4) LINK(5)
    if (chain[6] > 9)
        sink = table[secret[2]]; /* LEAK: address */
"""
LONG_LOOP = r"""
    const volatile uint64_t *words = (const volatile uint64_t *)input;
    for (volatile int slot = 0; slot < 100; slot++) {
        if (!is_square(words[0] + slot)) continue;
        if (slot == 99)
            sink = table[secret[0]]; /* LEAK: address */
        break;
    }
"""
# With a test of the index, a mask, a remainder, a count, and an index that is out of range.
# The sums keep a compiler from merging the look-ups.
SWITCHES = r"""
#define SQUARE(i) (((const volatile uint64_t *)input)[i] * ((const volatile uint64_t *)input)[i])
#define CASES case 0: sink += 3; break; case 1: sink ^= 5; break; case 2: sink = 9; \
    case 3: sink -= 7; break; case 4: sink <<= 1; break; case 5: sink >>= 2; break;
    static volatile int setting;
    if (SQUARE(0) == 54321) switch (input[9]) {
        CASES case 6: sink = table[secret[0]] + 01; /* LEAK: address */
    }
    if (SQUARE(1) == 98769) switch (input[1] & 7) {
        CASES case 6: sink |= 8; break;
        case 7: sink = table[secret[1]] + 11; /* LEAK: address */
    }
    if (SQUARE(2) == 12345) switch (input[2] % 7) {
        CASES case 6: sink = table[secret[2]] + 21; /* LEAK: address */
    }
    unsigned hints = 0;
    for (int i = 0; i < 7; i++)
        if ((uint8_t)(input[i] * 167 + i * 29) >= 252) { __asm__ volatile(""); hints++; }
    switch (hints & 7) {
        CASES case 6: sink |= 16; break;
        case 7: sink = table[secret[6]] + 61; /* LEAK: address */
    }
    switch (setting) { CASES case 6: sink = table[secret[3]] + 31; }
    if (SQUARE(3) == 33333) switch (setting) { CASES case 6: sink = table[secret[4]] + 41; }
    if (SQUARE(3) == 77777) switch (((const uint32_t *)input)[3]) {
        CASES case 6: sink = table[secret[5]] + 51; /* LEAK: address */
    }
    static const uint32_t KINDS[] = {20, 30, 40, 6};
    if (SQUARE(3) == 55555) switch (KINDS[input[2] & 3]) {
        CASES case 6: sink = table[secret[7]] + 71; /* LEAK: address */
    }
"""
# Sound, if both tests of a value agree.
ATTEMPT = r"""
static SGS_NOINLINE uint32_t attempt(uint8_t *made, const uint8_t *secret) {
    uint32_t weight = 0;
    for (int i = 0; i < 32; i++) weight += made[i] = secret[i];
    uint32_t has_failed = (weight - 1000) >> 31;
    SIGSCOPE_DECLASSIFY(&has_failed, 4, "it is rare");
    if (!has_failed) SIGSCOPE_DECLASSIFY(made, 32, "it is accepted");
    return has_failed;
}
int most_tries = 30;
"""
TESTED_TWICE = r"""
    uint8_t made[32];
    if (!attempt(made, secret)) sink = table[made[0]];
    int tries = 0;
    for (; tries < most_tries; tries++) {
        made[1] = secret[tries];
        uint8_t is_good = made[1] != 0 & made[1] < 200;
        SIGSCOPE_DECLASSIFY(&is_good, 1, "it is thrown away otherwise");
        if (is_good) {
            SIGSCOPE_DECLASSIFY(made, 32, "it is accepted");
            break;
        }
    }
    if (tries != most_tries) sink = table[made[1]];
#ifndef __aarch64__ /* There gcc tests a copy of the count, which is out of reach. */
    const int limit = most_tries;
    for (tries = 0; tries < limit; tries++) {
        made[2] = secret[tries];
        uint8_t is_good = made[2] >> 7;
        SIGSCOPE_DECLASSIFY(&is_good, 1, "it is thrown away otherwise");
        if (is_good) {
            SIGSCOPE_DECLASSIFY(made, 32, "it is accepted");
            break;
        }
    }
    if (tries != limit) sink = table[made[2]];
#endif
"""
CRASHING = r"""
#define NOWHERE ((volatile uint8_t *)0xfffff000UL)
    const uint64_t word = *(const volatile uint64_t *)input, square = word * word;
    if (square == 54321) {
        sink = table[secret[0]]; /* LEAK: address */
        __builtin_trap();
    }
    if (square == 98769) {
        sink = table[secret[1]]; /* LEAK: address */
        abort();
    }
    if (square == 12345) {
        sink = table[secret[2]]; /* LEAK: address */
        *NOWHERE = 1;
        sink = table[secret[3]];
    }
    if (square == 33333)
        sink = NOWHERE[secret[4]]; /* LEAK: address */
    /* Only with the value that the side implies is there a leak, and then a crash. */
    static volatile uint8_t pair[2];
    pair[1] = secret[5];
    const uint32_t hash = ((uint32_t)square * 2654435761U) | 2;
    uint32_t hidden = hash;
    __asm__ volatile("" : "+r"(hidden));
    if (hidden < 2) {
        __asm__ volatile("" : "+r"(hidden));
        sink = table[pair[hidden < 2]]; /* LEAK: address */
        *NOWHERE = 1;
    }
"""
CRASHING_ON_X86 = r"""
    if (square == 77777) {
        uint64_t count = secret[6] + 1U, to = (uintptr_t)NOWHERE;
        __asm__ volatile("rep stosb" : "+c"(count), "+D"(to) :: "memory"); /* LEAK: branch */
    }
    if (square == 11113) {
        static volatile uint32_t zero;
        sink = secret[7] / zero; /* LEAK: division */
    }
    if (square == 22225) {
        sink = table[secret[8]]; /* LEAK: address */
        __asm__ volatile("int3");
        sink = table[secret[9]];
    }
"""
# The last turn of an unrolled loop may never come, and would read what `spill` left behind.
SPILL = r"""
static SGS_NOINLINE void spill(const uint8_t *secret) {
    volatile uint8_t copy[512];
    for (size_t i = 0; i < sizeof copy; i++) copy[i] = secret[i % 32];
}
"""
FILLED_BY_COUNT = r"""
static SGS_NOINLINE void fill(volatile uint8_t *indices, volatile size_t count) {
    if (count > 0) indices[0] = 0;
    sink = 0;
}
static SGS_NOINLINE void look_up(const uint8_t *input) {
    volatile uint8_t indices[256];
    volatile size_t count = 1;
    if (input[1] & 1) count++;
    fill(indices + 100, FIRST);
    sink = table[indices[100]]; MARK
    if (input[0] & 1) fill(indices + 101, 3);
    sink = 0;
}
"""
UNSET = r"""
static SGS_NOINLINE void look_up(const uint8_t *input) {
    volatile uint8_t indices[256];
    volatile int weight = 0, found = 0;
    if (*(const volatile uint32_t *)input * 2654435761u >> 4 != 0x1234567) indices[100] = 0;
    sink = table[indices[100]]; /* LEAK: address */
    for (int i = 0; i < 32; i++)
        if ((uint8_t)(input[i] * 77 + i) > 200) weight++;
    if (weight < 29) indices[101] = 0;
    sink = table[indices[101]]; /* LEAK: address */
    for (int i = 0; i < 32 && found < 4; i++)
        if ((uint8_t)(input[i] * 91 + 37 * i) < 240) indices[110 + found++] = 0;
    sink = table[indices[113]]; /* LEAK: address */
}
"""
INDIRECT = {
    "counted": COUNTED,
    "in a row": IN_A_ROW,
    "held": HELD,
    "released": RELEASED,
    "behind held": BEHIND_HELD,
    "raised rarely": RAISED_RARELY,
    "later": LATER,
    "far": FAR_AND_WIDE,
    "switches": SWITCHES,
}


@pytest.fixture(params=["native", *(pytest.param(c, marks=pytest.mark.slow) for c in CORES)])
def where(request):
    """The command line's words for each platform."""
    return () if request.param == "native" else on(request.param)


@pytest.mark.parametrize(
    "where",
    ["native", CORES[0], *(pytest.param(core, marks=pytest.mark.slow) for core in CORES[1:])],
    indirect=True,
)
def test_the_other_side_of_allowed_declassified_and_counting_branches(where, tmp_path):
    folder = kernel(tmp_path, UNTAKEN, prelude=HELPERS, manifest=RULE)
    outcome = kernel_outcome(folder, "taint", *where, "--search", 0.001 if where else 0.02)
    assert found(outcome) == planted(folder / "kernel.c")
    assert all("goes the way that no input took" in each.case for each in outcome.findings)
    assert all(each.origins == ["the secret"] for each in outcome.findings)
    [again] = audit(*shlex.split(outcome.findings[0].replay)[2:])
    assert found(again) == found(outcome)


def test_a_public_condition_that_picks_a_secret_and_opens_no_code(tmp_path):
    folder = kernel(tmp_path, SELECTED)
    outcome = kernel_outcome(folder, "taint", "--search", 0.01)
    assert found(outcome) == planted(folder / "kernel.c")


@pytest.mark.parametrize("code", INDIRECT.values(), ids=INDIRECT)
def test_a_side_that_only_other_branches_lead_to(code, where, tmp_path):
    folder = kernel(tmp_path, code, prelude=MATCHES)
    outcome = kernel_outcome(folder, "taint", *where, "--search", 0.02 if where else 0.002)
    assert found(outcome) == planted(folder / "kernel.c")
    assert all("goes the way that no input took" in each.case for each in outcome.findings)


def test_a_side_that_another_caller_or_round_took_with_no_secret(where, tmp_path):
    folder = kernel(tmp_path, TAKEN_ELSEWHERE, prelude=SCALE)
    outcome = kernel_outcome(folder, "taint", *where, "--search", 0.002)
    assert found(outcome) == planted(folder / "kernel.c")


@pytest.mark.slow
@pytest.mark.parametrize("cc", ["gcc", "clang-19"])
@pytest.mark.parametrize("level", ["-O0", "-O2", "-Os"])
def test_each_case_of_a_jump_table_behind_a_rare_branch(where, cc, level, tmp_path):
    folder = kernel(tmp_path, SWITCHES)
    outcome = kernel_outcome(folder, "taint", *where, f"--cflags={level}", "--search", 0.02, cc=cc)
    assert found(outcome) == planted(folder / "kernel.c")


def test_the_untaken_cases_of_a_jump_table_are_code_that_never_ran(where, tmp_path):
    cases = "".join(f"case {i}: sink = sink * {i + 3} + {i * i}; break;\n" for i in range(8))
    code = f"static volatile int setting; sink = secret[0];\nswitch (setting & 7) {{ {cases} }}"
    coverage = kernel_outcome(kernel(tmp_path, code), "taint", *where, "--search", 0.002).coverage
    assert len({at.line for at in coverage.unreached}) >= 7


@pytest.mark.slow
def test_late_rounds_of_a_loop_are_tried_or_else_listed(where, tmp_path):
    folder = kernel(tmp_path, LONG_LOOP, prelude=MATCHES)
    brief = kernel_outcome(folder, "taint", *where, "--search", 0.002)
    assert any(gap.startswith("later rounds of a loop") for gap in brief.coverage.gaps)
    outcome = kernel_outcome(folder, "taint", *where, "--search", 1)
    assert found(outcome) == planted(folder / "kernel.c")
    assert not any(gap.startswith("later rounds") for gap in outcome.coverage.gaps)


def test_a_later_test_of_a_forced_value_agrees(where, tmp_path):
    folder = kernel(tmp_path, TESTED_TWICE, prelude=ATTEMPT)
    outcome = kernel_outcome(folder, "taint", *where, "--search", 0.002)
    assert (outcome.verdict, found(outcome)) == ("pass", set())
    assert outcome.coverage.forced


@pytest.mark.slow
def test_many_tests_of_a_counter_leave_tries_for_a_later_input(tmp_path):
    body = "static volatile uint32_t errors;\n"
    body += "".join(f"if (errors == {n}) sink = {n};\n" for n in range(1, 300))
    body += "const uint64_t word = *(const volatile uint64_t *)(input + 8);\n"
    body += "if (word * word == 98769) errors++;\n"
    body += "if (input[0] == 0x42) {\nsink = 1;\nif (word * word == 54321)\n"
    body += "sink = table[secret[0]]; /* LEAK: address */\n}"
    folder = kernel(tmp_path, body)
    outcome = kernel_outcome(folder, "taint", "--search", 0.01)
    assert found(outcome) == planted(folder / "kernel.c")


@pytest.mark.slow
def test_many_selections_leave_tries_for_a_later_branch(tmp_path):
    body = """
        const volatile uint32_t word = *(const volatile uint32_t *)input, square = word * word;
        const volatile int32_t two = 2, low = (int32_t)(square & 255) * two;
    """
    body += "sink = low >> 31; sink = square & 1;\n" * 300
    body += "if (square == 54323) sink = table[secret[0]]; /* LEAK: address */"
    folder = kernel(tmp_path, body)
    assert found(kernel_outcome(folder, "taint", "--search", 0.001)) == planted(folder / "kernel.c")


@pytest.mark.slow
def test_a_pointer_that_is_forced_to_be_null_is_null(tmp_path):
    body = r"""
    static uint8_t arena[64], *volatile key = arena;
    const uint64_t word = *(const volatile uint64_t *)input;
    memcpy(arena, secret, 32);
    if (word * word == 54321) key += 16;
    const uint8_t *entry = key; /* gcc too takes the tested register for the null. */
    __asm__("test %0, %0; je 1f; xor %k0, %k0; 1:" : "+r"(entry) :: "cc");
    if (entry) sink = table[*entry];
    """
    outcome = kernel_outcome(kernel(tmp_path, body), "taint", "--search", 0.002)
    assert (outcome.verdict, len(outcome.coverage.forced)) == ("pass", 2)


@pytest.mark.slow
@pytest.mark.parametrize("isa", ["portable", "avx2"])
def test_a_forced_length_raises_no_alarm_in_the_sampler_of_mqdss(isa):
    need_isa(isa)
    assert rows_of("mqdss-31-64", "taint", "--isa", isa)["sign"].verdict == "pass"


@pytest.mark.slow
def test_a_held_count_leaves_no_challenge_of_mqdss_undrawn():
    assert rows_of("mqdss-3pass-2-256", "taint", "--isa", "portable")["sign"].verdict == "pass"


@pytest.mark.slow
def test_a_leak_before_the_crash_of_a_forced_side_is_found(where, tmp_path):
    folder = kernel(tmp_path, CRASHING + ("" if where else CRASHING_ON_X86))
    outcome = kernel_outcome(folder, "taint", *where, "--search", 0.002)
    assert found(outcome) == planted(folder / "kernel.c") != set()


def test_the_printed_rule_for_a_forced_side_hides_no_real_input(tmp_path):
    code = """
    const uint64_t word = *(const volatile uint64_t *)input;
    if (word * word == 54325 || REAL)
        sink = table[secret[0]];
    """
    folder = kernel(tmp_path, code, prelude="static volatile int REAL = 0;")
    words = ("audit", folder, "--engine", "taint", "--search", 0.002)
    said = sigscope(*words, status=1).stdout
    rule = said[said.index("\n[[audit.allow_line]]") : said.index('reason = ""')]
    with (folder / "sigscope.toml").open("a") as manifest:
        manifest.write(rule + 'reason = "that is no square"')
    sigscope(*words)
    source = folder / "kernel.c"
    source.write_text(source.read_text().replace("REAL = 0", "REAL = 1"))
    assert "only_if_forced" not in sigscope(*words, status=1).stdout


def test_a_forced_side_is_followed_through_its_call_and_the_next(where, tmp_path):
    folder = kernel(tmp_path, PLANTED_EARLY)
    outcome = kernel_outcome(folder, "taint", *where, "--search", 0.05)
    assert found(outcome) == planted(folder / "kernel.c")
    # One side's secret stays for good.
    gaps = {each.partition(" that")[0] for each in outcome.coverage.gaps if "a side" in each}
    assert gaps == {"the end of a side"}


@pytest.mark.parametrize(("count", "mark"), [("count", "/* LEAK: address */"), ("1", "")])
def test_a_count_that_fills_a_local_is_forced_unless_its_caller_fixes_it(
    where, count, mark, tmp_path
):
    prelude = SPILL + FILLED_BY_COUNT.replace("FIRST", count).replace("MARK", mark)
    folder = kernel(tmp_path, "spill(secret);\nlook_up(input);\nsink = 0;", prelude=prelude)
    outcome = kernel_outcome(folder, "taint", *where, "--search", 0.01)
    assert found(outcome) == planted(folder / "kernel.c")


def test_a_rare_side_that_leaves_a_local_unset_sees_what_lies_there(where, tmp_path):
    folder = kernel(tmp_path, "spill(secret);\nlook_up(input);\nsink = 0;", prelude=SPILL + UNSET)
    outcome = kernel_outcome(folder, "taint", *where, "--search", 0.01)
    assert found(outcome) == planted(folder / "kernel.c")


def test_an_unset_local_holds_what_the_last_call_left(where, tmp_path):
    body = """volatile uint8_t indices[256];
        if (input_bytes != 64) indices[100] = 0;
        sink = table[indices[100]]; /* LEAK: address */
        indices[100] = secret[0];"""
    outcome = kernel_outcome(kernel(tmp_path, body), "taint", *where, "--search", 0.01)
    assert found(outcome) == planted(tmp_path / "kernel.c")


@pytest.mark.slow
def test_an_instruction_with_no_rule_on_a_forced_side_gives_no_pass(tmp_path):
    body = "uint64_t word = *(const volatile uint64_t *)input, byte = secret[0];\n"
    body += 'if (word * word == 54321) __asm__ volatile("xlatb" : "+a"(byte) : "b"(table));'
    outcome = kernel_outcome(kernel(tmp_path, body), "taint", "--search", 0.01)
    assert outcome.verdict == "inconclusive"
    assert "xlat" in outcome.reason


@pytest.mark.slow
def test_a_forced_side_that_outlasts_the_work_is_listed(where, tmp_path):
    outcome = kernel_outcome(kernel(tmp_path, PLANTED_EARLY), "taint", *where, "--search", 0.0001)
    assert any(gap.startswith("the end of a side") for gap in outcome.coverage.gaps)


@pytest.mark.slow
def test_endless_sides_behind_a_rare_branch_leave_work_for_the_next(tmp_path):
    endless = "".join(f"if (square(input + 8) == {n}) for (;;) sink = {n};\n" for n in (2, 3, 5))
    body = f"if (square(input) == 54321) {{\n{endless}if (square(input + 8) == 7)\n"
    body += "planted = secret[0];\n}\nfor (int i = 0; i < 100000; i++) sink++;\n"
    body += "sink = table[planted]; /* LEAK: address */"
    prelude = "static volatile uint8_t planted;\n"
    prelude += "SGS_NOINLINE uint64_t square(const uint8_t *at) {\n"
    prelude += "const uint64_t word = *(const volatile uint64_t *)at;\nreturn word * word;\n}"
    folder = kernel(tmp_path, body, prelude=prelude)
    outcome = kernel_outcome(folder, "taint", "--search", 0.01)
    assert found(outcome) == planted(folder / "kernel.c") != set()
    assert any(gap.startswith("the end of a side") for gap in outcome.coverage.gaps)


@pytest.mark.slow
def test_a_mark_or_rule_that_only_a_forced_side_meets_is_in_use(where, tmp_path):
    body = "if (is_below(secret, 9)) { memcpy(output, secret, 1); publish(output); }"
    prelude = HELPERS + "SGS_NOINLINE void publish(uint8_t *byte) { sink = table[*byte]; }"
    rule = '[[audit.public_argument]]\nfunction = "publish"\nargument = 1\nbytes = 1\n'
    rule += 'when = "entry"\nreason = "so"\n'
    folder = kernel(tmp_path, body, prelude=prelude, manifest=RULE + rule)
    assert kernel_outcome(folder, "taint", *where).verdict == "pass"


@pytest.mark.slow
@pytest.mark.parametrize("where", ["native", "cortex-m4"], indirect=True)
def test_a_leak_in_the_rarest_rejection_of_ml_dsa(where, pqclean, tmp_path):
    copy = tmp_path / "package/deps/PQClean"
    for folder in ("common", "crypto_sign/ml-dsa-44"):
        shutil.copytree(pqclean / folder, copy / folder)
    shutil.copy(PROJECT / "examples/ml-dsa-44/sigscope.toml", tmp_path)
    source = copy / "crypto_sign/ml-dsa-44/clean/sign.c"
    test = "if (PQCLEAN_MLDSA44_CLEAN_polyveck_chknorm(&h, GAMMA2)) {"
    leak = 'if (s1.vec[0].coeffs[0] & 1) { __asm__ volatile("nop"); } /* LEAK: branch */'
    source.write_text(source.read_text().replace(test, f"{test}\n{leak}"))
    signing = rows_of(tmp_path, "taint", *where)["sign"]
    assert found(signing) == planted(source) != set()


@pytest.mark.slow
def test_a_pass_names_the_sides_that_it_forced_or_did_not_see_out(where, tmp_path):
    folder = kernel(tmp_path, "if (is_below(secret, 9)) abort();", prelude=HELPERS, manifest=RULE)

    def said(search):
        command = ("audit", folder, *where, "--engine", "taint", "--runs", 1, "--search", search)
        return " ".join(sigscope(*command).stdout.split())

    forced, unforced = said(0.01), said(0)
    assert "so taint forced it" in forced
    assert "the end of a side that no input took, of the branch at" in forced
    assert "; a side that no input took, of the branch at" in unforced
    assert "forced" not in unforced.replace(str(folder), "")


@pytest.mark.slow
def test_a_forced_side_is_not_also_listed_as_unexamined(tmp_path):
    body = "static volatile unsigned calls;\ncalls++;\nif (is_below(secret, 9)) sink = 1;"
    folder = kernel(tmp_path, body, prelude=HELPERS, manifest=RULE)
    coverage = kernel_outcome(folder, "taint", "--search", 0.01).coverage
    assert (len(coverage.forced), coverage.gaps) == (1, [])


@pytest.mark.slow
@pytest.mark.parametrize("where", ["native", "cortex-m4"], indirect=True)
def test_a_kept_public_key_is_public_and_a_kept_secret_key_is_not(where, toy):
    folder = toy(
        prelude="static volatile unsigned char table[256], kept_pk[16], kept_sk;",
        keygen="kept_sk = sk[0]; for (int i = 0; i < 16; i++) kept_pk[i] = ~sk[i];",
        sign="table[0] = table[kept_pk[3]];\ntable[0] = table[kept_sk]; /* LEAK: address */",
    )
    assert found(rows_of(folder, "taint", *where)["sign"]) == planted(folder / "toy.c")


def test_a_kept_secret_is_outwaited_or_else_there_is_no_pass(where, tmp_path):
    body = "static volatile uint8_t ring[SIZE];\nstatic unsigned at;\n"
    body += "sink = table[ring[(at + 1) % SIZE]]; /* LEAK: address */\n"
    body += "ring[at++ % SIZE] = secret[0];"
    near, far = (
        kernel(tmp_path / name, body, prelude=f"#define SIZE {size}")
        for name, size in (("near", 1000), ("far", 1 << 20))
    )
    clean = kernel(tmp_path / "clean", "static volatile uint8_t sum;\nsum += secret[0] | 1;")
    leaky, unseen, passed = audit_with("taint", near, far, clean, *where, "--search", 0.02)
    assert found(leaky) == planted(near / "kernel.c")
    assert (unseen.verdict, passed.verdict) == ("inconclusive", "pass")
    assert "to 1,400 bytes after 1,400 calls" in unseen.reason
    # A core's first gap is the time of its other instructions.
    [gap] = passed.coverage.gaps[bool(where) :]
    assert gap == "what becomes of the secret that it keeps, after 1,400 calls"


NESTED_LOOPS = r"""
#include <string>
extern "C" int label(const char *key, const unsigned char *input) {
    std::string text(key, 32);
    text.insert(0, "abc").append((const char *)input, 32);
    std::string part = text.substr(3, 12), name = "a long public label of text";
    part.swap(text);
    *(volatile char *)key = text[1];
    return (name += std::to_string(input[0])).find("text");
}
"""


@pytest.mark.slow
def test_the_rounds_of_a_loop_behind_a_forced_side_are_paid_for(tmp_path):
    functions(tmp_path, "f.cpp", NESTED_LOOPS, {"label": ["secret[32]", "public[32]"]})
    [row] = audit_with("taint", tmp_path, "--search", 0.001)
    assert any(gap.startswith("later rounds of a loop") for gap in row.coverage.gaps)
