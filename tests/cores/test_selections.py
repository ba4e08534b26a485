"""A public condition that picks a secret with no branch, the way that no input takes."""

import pytest

from audit_support import audit_with, found, kernel, planted
from cores_support import CORES, by_function, functions, on, thumb

# The search cannot solve for a square. Each `volatile` keeps a compiler from knowing a value.
VALUES = r"""
    const uint32_t word = *(const volatile uint32_t *)input;
    const volatile uint32_t square = word * word, small = square >> 16, bound = 70000;
    const volatile uint64_t wide = (uint64_t)square << 32 | small;
    static const uint8_t zeros[8];
    static volatile int setting;
    const uint8_t byte = HIDDEN[0];
    const volatile uint8_t pair[2] = {0, byte}, other[2] = {byte, 0};
    const uint8_t *volatile pointer;
    volatile unsigned picked;
"""
SELECTED = r"""
    picked = square == 54323 ? byte : 0;
    sink = table[picked]; /* LEAK: address */
    pointer = square == 1000003 ? HIDDEN : zeros;
    sink = table[*pointer]; /* LEAK: address */
    const uint8_t *volatile body = zeros + (word & 3), *volatile key = HIDDEN;
    const uint8_t *const offers[2] = {body, key};
    pointer = square == 2000003 ? offers[1] : offers[0];
    sink = table[*pointer]; /* LEAK: address */
    picked = square == 98767;
    sink = table[pair[picked]]; /* LEAK: address */
    picked = square != 43;
    sink = table[other[picked]]; /* LEAK: address */
    picked = small >= bound;
    sink = table[pair[picked]]; /* LEAK: address */
    picked = small < bound;
    sink = table[other[picked]]; /* LEAK: address */
    picked = (int32_t)small >= (int32_t)bound;
    sink = table[pair[picked]]; /* LEAK: address */
    picked = -(square != 47);
    sink = table[other[picked & 1]]; /* LEAK: address */
    picked = wide == 0x300000005;
    sink = table[pair[picked]]; /* LEAK: address */
    pointer = (const uint8_t *)pair + (square == 51);
    sink = table[*pointer]; /* LEAK: address */
    picked = byte;
    if (square != 77779) picked = 0;
    sink = table[picked]; /* LEAK: address */
    pointer = setting ? secret : zeros;
    sink = table[*pointer];
"""
BUILDS = [(core, cc) for core in (*CORES, None) for cc in ("gcc", "clang-19")]
QUICK = [BUILDS[0], (None, "gcc")]


@pytest.mark.parametrize(
    ("core", "cc"),
    [pytest.param(*each, marks=[pytest.mark.slow] * (each not in QUICK)) for each in BUILDS],
)
def test_what_compilers_make_of_it_is_forced(core, cc, tmp_path):
    leaky, twin = (
        kernel(tmp_path / name, VALUES + SELECTED, prelude=f"#define HIDDEN {name}")
        for name in ("secret", "input")
    )
    rows = audit_with("taint", leaky, twin, *(on(core) if core else ()), "--search", 0.0001, cc=cc)
    assert found(rows[0]) == planted(leaky / "kernel.c")
    assert rows[1].verdict == "pass"


# The first has gone both ways for another caller, and the second lies in code that never ran.
HELPER = r"""
__attribute__((noinline)) unsigned is_equal(uint32_t a, uint32_t b) { return a == b; }
"""
ELSEWHERE = r"""
    sink = is_equal(bound, 70000) + is_equal(word & 1, 1);
    sink = table[pair[is_equal(square, 54323)]]; /* LEAK: address */
    if (square == 1000003) {
        picked = small == 70003;
        sink = table[pair[picked]]; /* LEAK: address */
    }
"""


@pytest.mark.parametrize(
    "core", [None, CORES[0], *(pytest.param(each, marks=pytest.mark.slow) for each in CORES[1:])]
)
def test_each_caller_and_each_forced_side_has_its_own(core, tmp_path):
    leaky, twin = (
        kernel(tmp_path / name, VALUES + ELSEWHERE, prelude=f"#define HIDDEN {name}{HELPER}")
        for name in ("secret", "input")
    )
    rows = audit_with("taint", leaky, twin, *(on(core) if core else ()), "--search", 0.0001)
    assert (found(rows[0]), rows[1].verdict) == (planted(leaky / "kernel.c"), "pass")


# Whatever the input, `low` is even and under 512, and `many` is over 4.
BITS = r"""
    const volatile int32_t two = 2, low = (int32_t)(square & 255) * two;
    const volatile int16_t half = (int16_t)low;
    const volatile uint32_t many = (uint32_t)low + 5, one = many - (uint32_t)low - 4;
    const uint8_t *const bases[2] = {zeros, HIDDEN}, *const *volatile both = bases;
    const volatile uint8_t three[3] = {0, byte, 0};
    const volatile uint8_t *volatile at = pair, *volatile back = other;
    sink = table[at[low < 0]]; /* LEAK: address */
    sink = table[back[low >= 0]]; /* LEAK: address */
    sink = table[at[half < 0]]; /* LEAK: address */
    sink = table[at[low & 1]]; /* LEAK: address */
    sink = table[back[~low & 1]]; /* LEAK: address */
    sink = table[*both[low >> 16 & 1]]; /* LEAK: address */
    sink = table[at[(uint64_t)(many ^ 1) - 1 >> 63]]; /* LEAK: address */
    sink = table[back[many != 0]]; /* LEAK: address */
    const uintptr_t apart = (uintptr_t)both[0] ^ (uintptr_t)both[1];
    sink = table[*(uint8_t *)((uintptr_t)both[0] ^ (apart & low >> 31))]; /* LEAK: address */
    const intptr_t is_zero = ((intptr_t)many - 1) >> 12;
    sink = table[*(uint8_t *)((uintptr_t)both[0] ^ (apart & is_zero))]; /* LEAK: address */
    picked = (uint8_t)((many - 1) >> 16);
    sink = table[at[picked / 255]]; /* LEAK: address */
    uint32_t count = many;
    sink = table[three[count > 2 ? 2 : count]]; /* LEAK: address */
    count = one;
    sink = table[at[square == 54323 ? count : 0]]; /* LEAK: address */
"""
# The first round goes both ways, with no secret.
ROUNDS = r"""
    const volatile uint8_t items[5][2] = {{0}, {0}, {0}, {0, byte}, {0}};
    const volatile uint32_t tags[5] = {square, 1003, 1007, 1011, 1015};
    for (volatile int i = 0; i < 5; i++) {
        picked = square == tags[i];
        sink = table[items[i][picked]]; /* LEAK: address */
    }
    const volatile uint8_t kept[5] = {0, 0, byte, 0, 0};
    uint8_t last = 0;
    for (volatile int i = 0; i < 5; i++) {
        const uint8_t each = kept[i];
        last = square == tags[i] ? each : last;
    }
    sink = table[last]; /* LEAK: address */
"""


@pytest.mark.parametrize(
    ("core", "cc"),
    [pytest.param(*each, marks=[pytest.mark.slow] * (each not in QUICK)) for each in BUILDS],
)
def test_single_bits_clamps_and_each_round_are_forced(core, cc, tmp_path):
    leaky, twin = (
        kernel(tmp_path / name, VALUES + BITS + ROUNDS, prelude=f"#define HIDDEN {name}")
        for name in ("secret", "input")
    )
    flags = (*(on(core) if core else ()), "--search", 0.002)
    rows = audit_with("taint", leaky, twin, *flags, cc=cc)
    assert (found(rows[0]), rows[1].verdict) == (planted(leaky / "kernel.c"), "pass")


# Unoptimised clang tests `many < 3`, and the nearest value below that is the limit itself.
CLAMP = r"""
    const volatile uint8_t three[3] = {0, byte, 0};
    const uint32_t many = (square & 255) + 5;
    sink = table[three[many > 2 ? 2 : many]]; /* LEAK: address */
"""


@pytest.mark.parametrize(
    "core", [CORES[0], *(pytest.param(each, marks=pytest.mark.slow) for each in (*CORES[1:], None))]
)
def test_an_unoptimised_clamp_is_forced_below_its_limit(core, tmp_path):
    leaky, twin = (
        kernel(tmp_path / name, VALUES + CLAMP, prelude=f"#define HIDDEN {name}")
        for name in ("secret", "input")
    )
    flags = (*(on(core) if core else ()), "--cflags=-O0", "--search", 0.002)
    rows = audit_with("taint", leaky, twin, *flags, cc="clang-19")
    assert (found(rows[0]), rows[1].verdict) == (planted(leaky / "kernel.c"), "pass")


# Each clamp goes both ways in its first rounds, and one way in its last.
KNOWN_CLAMPS = r"""
    const volatile uint8_t items[4][4] = {{0}, {0}, {0, 0, byte}, {0, 0, 0, byte}};
    const volatile uint32_t low = (small & 1) + 1;
    const volatile uint32_t counts[4] = {low, (small & 7) + 4, (small & 255) + 9, low};
    for (volatile int i = 0; i < 3; i++) {
        const uint32_t count = counts[i];
        sink = table[items[i][count > 3 ? 3 : count]]; /* LEAK: address */
    }
    for (volatile int i = 0; i < 4; i += 1 + (i == 1)) {
        const uint32_t count = counts[i];
        sink = table[items[i][count > 3 ? 3 : count]]; /* LEAK: address */
    }
    const volatile uint8_t text[24] = {[20] = byte, byte, byte, byte};
    for (volatile uint32_t done = 0, size = 17 + (small & 3); done < size;) {
        const uint32_t left = size - done, taken = left > 8 ? 8 : left;
        for (volatile uint32_t i = 0; i < taken; i++) sink = table[text[done + i]];
        done += taken;
    }
"""


@pytest.mark.parametrize("core", [CORES[0], None, pytest.param("aarch64", marks=pytest.mark.slow)])
@pytest.mark.slow
def test_a_clamp_that_went_both_ways_is_forced_as_an_index_and_not_as_a_length(core, tmp_path):
    folder = kernel(tmp_path, VALUES + KNOWN_CLAMPS, prelude="#define HIDDEN secret")
    [row] = audit_with("taint", folder, *(on(core) if core else ()), "--search", 0.002)
    assert found(row) == planted(folder / "kernel.c")


# Lanes that were all forced at once would make it 7.
LOOKED_UP = r"""
    typedef uint32_t words __attribute__((vector_size(16)));
    static const volatile words ids = {1003, 1007, 1011, 1015};
    const volatile words matches = (words)(ids == square) & (words){1, 2, 3, 4};
    const volatile uint8_t slots[8] = {0, 0, 0, byte};
    sink = table[slots[matches[0] | matches[1] | matches[2] | matches[3]]]; /* LEAK: address */
"""


@pytest.mark.parametrize("core", [None, "aarch64"])
def test_each_lane_is_forced_alone(core, tmp_path):
    folder = kernel(tmp_path, VALUES + LOOKED_UP, prelude="#define HIDDEN secret")
    [row] = audit_with("taint", folder, *(on(core) if core else ()), "--search", 0.0001)
    assert found(row) == planted(folder / "kernel.c")


# Each byte of v1 is between 16 and 63, but for the zeros that pad v2. The number is the lowest bit
# of the result for any input.
NEON = [
    ("cmeq v0.4s, v1.4s, #0", 0),
    ("cmeq v0.4s, v2.4s, #0", 0),
    ("cmtst v0.8b, v1.8b, v1.8b", 1),
    ("cmgt v0.8h, v2.8h, #0", 1),
    ("cmlt v0.2d, v1.2d, #0", 0),
    ("cmhs v0.16b, v3.16b, v1.16b", 0),
    ("cmeq d0, d1, #0", 0),
    ("fcmgt v0.2s, v1.2s, #0.0", 1),
    ("facgt s0, s3, s1", 0),
]


def test_the_comparisons_of_neon(tmp_path):
    def use(code, bit, source, mark):
        start = "ldr q1, [%1]; ldr d2, [%1]; movi v3.16b, #0"
        return (
            f'__asm__ volatile("{start}; {code}; fmov %w0, s0" : "=r"(lane) : "r"({source}) : '
            f'"memory", "v0", "v1", "v2", "v3");\nsink = table[pair[(lane ^ {bit}) & 1]]; {mark}\n'
        )

    body = """
        volatile uint8_t bytes[16], setting[16], pair[2] = {0, secret[0]};
        unsigned lane;
        for (int i = 0; i < 16; i++) bytes[i] = (input[i % 8] & 63) | 16, setting[i] = 16;
    """
    body += "".join(use(*each, "bytes", "/* LEAK: address */") for each in NEON)
    folder = kernel(tmp_path, body + use(*NEON[0], "setting", ""))
    [row] = audit_with("taint", folder, *on("aarch64"), "--search", 0.0001)
    assert found(row) == planted(folder / "kernel.c"), row.reason


LEAK, PASS = "leak", "pass"
# r3 is public, and neither 0 nor 2. r2 is a secret index.
START = "ldrb r2, [r0]; and r2, r2, #7; ldr r3, [r1]; orr r3, r3, #1; "
USE = "ldrb r3, [r1, r3]; bx lr"
# Uses r2 if r3 has become 1, and else 0.
PICK = f"movs r0, #0; push {{r0, r2}}; ldr r3, [sp, r3, lsl #2]; add sp, #8; {USE}"
NOPS = ".rept {}; nop; .endr; "
THUMB = {
    "moved": (f"movs r0, #0; cmp r3, #0; it eq; moveq r0, r2; mov r3, r0; {USE}", LEAK),
    "kept": (f"cmp r3, #0; it ne; movne r2, #0; mov r3, r2; {USE}", LEAK),
    "either": (f"movs r0, #0; cmp r3, #0; ite eq; addeq r3, r0, #1; movne r3, #0; {PICK}", LEAK),
    "compared": ("cmp r3, #0; it eq; cmpeq r2, #0; beq 1f; nop; 1: bx lr", LEAK),
    "truth": (f"subs r3, #2; mov r0, r1; it ne; movne r3, #1; eor r3, #1; {PICK}", LEAK),
    "zeros": (f"clz r3, r3; {NOPS.format(9)}lsrs r3, r3, #5; {PICK}", LEAK),
    "folded": (f"movs r0, #0; clz r3, r3; add r3, r0, r3, lsr #5; {PICK}", LEAK),
    # Rules are made for 1,024 bytes at a time.
    "far": (f"{NOPS.format(500)}clz r3, r3; {NOPS.format(9)}lsrs r3, r3, #5; {PICK}", LEAK),
    "negated": (f"rsbs r0, r3, #0; adcs r3, r0; {PICK}", LEAK),
    "lessened": (f"subs r0, r3, #1; sbcs r3, r0; eor r3, #1; {PICK}", LEAK),
    "mask": (f"cmp r3, #1; sbcs r3, r3; and r3, #1; {PICK}", LEAK),
    "clamp": (f"mul r3, r3, r3; and r3, #2; cmp r3, #1; it hi; movhi r3, #1; {PICK}", LEAK),
    "setting": (f"movs r3, #0; cmp r1, #0; it eq; moveq r3, r2; {USE}", PASS),
}


@pytest.mark.slow
def test_the_idioms_of_thumb(tmp_path):
    source = thumb(**{name: START + body for name, (body, _) in THUMB.items()})
    folder = functions(
        tmp_path, "f.S", source, {each: ["secret[16]", "public[16]"] for each in THUMB}
    )
    rows = by_function(audit_with("taint", folder, *on("cortex-m4"), "--search", 0.0001))
    assert {name: row.verdict for name, row in rows.items()} == {
        name: verdict for name, (_, verdict) in THUMB.items()
    }


def test_a_forced_index_of_a_ring_stays_in_it(tmp_path):
    body = """
        struct { uint8_t ring[24], key[40]; } kept = {{0}};
        memcpy(kept.key, secret, 32);
        __asm__ volatile("" : : "r"(&kept) : "memory");
        for (unsigned i = 0, head = input[0] % 24; i < 64; i++) {
            sink = table[kept.ring[head]];
            head = head + 1 == 24 ? 0 : head + 1;
        }
    """
    [row] = audit_with("taint", kernel(tmp_path, body), *on("cortex-m4"), "--search", 0.0001)
    assert row.verdict == "pass"


def test_nothing_is_forced_within_the_copies_of_the_c_library(tmp_path):
    body = """
        static struct { uint8_t text[80], index, key[32]; } kept;
        volatile size_t size = 16;
        memcpy(kept.key, secret, 2 * size);
        memcpy(kept.text, kept.key, size + 3);
        memset(kept.text, 0, size + 3);
        sink = table[kept.text[1]] + table[kept.text[17]] + table[kept.index];
        memcpy(kept.text + 40, kept.text, input[0] & 31);
        memset(kept.text + 40, 0, input[1] & 31);
    """
    [row] = audit_with("taint", kernel(tmp_path, body), *on("cortex-m4"), "--search", 0.0001)
    assert (row.verdict, row.coverage.forced) == ("pass", [])
