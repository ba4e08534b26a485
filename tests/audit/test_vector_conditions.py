"""A rare public condition that has become a vector mask, which no input sets."""

import pytest

from audit_support import audit_with, found, kernel, kernel_outcome, planted
from support import need_isa

LOOPS = r"""
    const uint32_t *restrict known = (const uint32_t *)input, *restrict key = (const void *)HIDDEN;
    uint32_t *restrict out = (uint32_t *)output;
    for (int i = 0; i < 32; i++)
        if (known[i] * 0x9e3779b1 + known[i + 32] == 3)
            out[i] = words[key[i] & 255]; /* LEAK: address */
    for (int i = 0; i < 32; i++)
        if (known[i] * 0x9e3779b1 + known[i + 32] == 7 && key[i] > 77)
            out[i + 32] = 1; /* LEAK: address */
"""
LONG = "[audit]\nmessage_lengths = [256, 256]"


def loops(folder):
    """The first leaks, and its twin does not."""
    prelude = "uint32_t words[256] = {1, 2};\n#define HIDDEN "
    return [
        kernel(folder / name, LOOPS, prelude=prelude + name, manifest=LONG)
        for name in ("secret", "input")
    ]


@pytest.mark.parametrize(
    ("cc", "isa", "flag"),
    [
        ("clang-19", "avx2", "-march=skylake"),
        ("gcc", "avx512", "-march=skylake-avx512"),
        pytest.param("gcc", "avx2", "-march=skylake", marks=pytest.mark.slow),
        pytest.param("clang-19", "avx512", "-march=skylake-avx512", marks=pytest.mark.slow),
    ],
)
def test_what_compilers_make_of_it_is_forced(cc, isa, flag, tmp_path):
    need_isa(isa)
    leaky, twin = loops(tmp_path)
    rows = audit_with("taint", leaky, twin, "--message-bytes", 256, cc=cc, cflags=["-O3", flag])
    assert planted(leaky / "kernel.c") <= found(rows[0])
    assert rows[1].verdict == "pass"


# Each byte of register 1 is between 16 and 63, and register 2 is zero. The instructions leave the
# result's last lane in bit 0 of eax. The number is that bit for any input.
IN_VECTORS = [
    ("pcmpeqb %xmm2, %xmm1; pextrb $15, %xmm1, %eax", 0),
    ("pcmpgtd %xmm2, %xmm1; pextrb $15, %xmm1, %eax", 1),
    ("cmpltpd %xmm2, %xmm1; pextrb $15, %xmm1, %eax", 0),
    ("vpcmpeqq %ymm2, %ymm1, %ymm9; vpmovmskb %ymm9, %eax; shr $31, %eax", 0),
    ("vpcmpgtw %ymm2, %ymm1, %ymm9; vpmovmskb %ymm9, %eax; shr $31, %eax", 1),
    ("vcmpgtps %ymm2, %ymm1, %ymm9; vpmovmskb %ymm9, %eax; shr $31, %eax", 1),
]
IN_MASKS = [
    (f"{comparison}, %k3; kshiftrq ${lanes - 1}, %k3, %k3; kmovd %k3, %eax", bit)
    for comparison, lanes, bit in [
        ("vpcmpeqb %zmm2, %zmm1", 64, 0),
        ("vpcmpnleuw %zmm2, %zmm1", 32, 1),
        ("vpcmpltd %ymm2, %ymm1", 8, 0),
        ("vpcmpgtq %xmm2, %xmm1", 2, 1),
        ("vptestmb %ymm1, %ymm1", 32, 1),
        ("vptestmd %zmm1, %zmm1", 16, 1),
        ("vptestnmq %zmm1, %zmm1", 8, 0),
        ("vptestnmw %zmm1, %zmm1", 32, 0),
        ("vpmovb2m %zmm1", 64, 0),
        ("vpmovd2m %zmm1", 16, 0),
        ("vcmpgtpd %zmm2, %zmm1", 8, 1),
    ]
]
IN_MASKS += [
    # One condition within another, and one that holds for each lane before a buffer's end.
    ("vpcmpeqd %zmm2, %zmm1, %k3; vptestnmd %zmm1, %zmm1, %k3{%k3}; kmovw %k3, %eax", 0),
    ("mov $7, %eax; kmovw %eax, %k2; vptestmd %zmm1, %zmm1, %k3{%k2}; kmovw %k3, %eax", 1),
]


def comparisons(folder, vector, forms):
    def use(code, bit, source, mark):
        code = f"vmovups (%rsi), %{vector}1; vpxor %xmm2, %xmm2, %xmm2; {code}; vzeroupper"
        quoted = code.replace("%", "%%").replace("{", "%{").replace("}", "%}")
        return (
            f'__asm__ volatile("{quoted}" : "=a"(lane) : "S"({source}) : "memory");\n'
            f"sink = table[pair[(lane ^ {bit}) & 1]]; {mark}\n"
        )

    body = """
        volatile uint8_t bytes[64], setting[64], pair[2] = {0, secret[0]};
        unsigned lane;
        for (int i = 0; i < 64; i++) bytes[i] = (input[i % 8] & 63) | 16, setting[i] = 16;
    """
    body += "".join(use(*each, "bytes", "/* LEAK: address */") for each in forms)
    return kernel(folder, body + use(*forms[0], "setting", ""))


@pytest.mark.parametrize(
    ("isa", "vector", "forms"), [("avx2", "ymm", IN_VECTORS), ("avx512", "zmm", IN_MASKS)]
)
def test_each_comparison_is_forced_both_ways(isa, vector, forms, tmp_path):
    need_isa(isa)
    folder = comparisons(tmp_path, vector, forms)
    assert found(kernel_outcome(folder)) == planted(folder / "kernel.c")


def test_lanes_that_went_both_ways_are_forced_both_ways_in_each_round(tmp_path):
    body = r"""
        const uint32_t word = *(const volatile uint32_t *)input, square = word * word;
        volatile uint32_t lanes[4] = {square, square + 1, square + 2, square + 3}, tags[4];
        for (volatile int round = 0; round < 3; round++) {
            volatile uint8_t pair[2] = {0, 0};
            pair[1] = *(round == 2 ? secret : input);
            unsigned signs;
            for (int i = 0; i < 4; i++) tags[i] = lanes[i] ^ i % 2;
            __asm__ volatile("movups (%1), %%xmm0; movups (%2), %%xmm1; pcmpeqd %%xmm1, %%xmm0;"
                             "movmskps %%xmm0, %0" : "=r"(signs) : "r"(lanes), "r"(tags)
                             : "memory", "xmm0", "xmm1");
            sink = table[pair[signs / 15]]; /* LEAK: address */
            sink = table[pair[(15 - signs) / 15]]; /* LEAK: address */
        }
    """
    folder = kernel(tmp_path, body)
    assert found(kernel_outcome(folder)) == planted(folder / "kernel.c")


# Register 1 has no sign in any lane, register 2 holds secrets, and registers 3 and 4 are zero.
UNDER_SIGNS = [
    "vpmaskmovd %ymm2, %ymm1, (%rdi)",
    "vmaskmovpd %ymm2, %ymm1, (%rdi)",
    "maskmovdqu %xmm1, %xmm2; sfence",
    "vpmaskmovq (%rdx), %xmm1, %xmm3; vmovups %xmm3, (%rdi)",
    "vpgatherdd %ymm1, (%rdx,%ymm4,4), %ymm3; vmovups %ymm3, (%rdi)",
    "vpgatherqd %xmm1, (%rdx,%ymm4,4), %xmm3; vmovups %xmm3, (%rdi)",
    "vgatherdpd %ymm1, (%rdx,%xmm4,8), %ymm3; vmovups %ymm3, (%rdi)",
]


def test_a_mask_of_signs_is_forced(tmp_path):
    need_isa("avx2")

    def use(code, source, mark):
        start = "vmovups (%rsi), %ymm1; vmovups (%rdx), %ymm2; vpxor %xmm3, %xmm3, %xmm3"
        code = f"{start}; vpxor %xmm4, %xmm4, %xmm4; vmovups %ymm3, (%rdi); {code}; vzeroall"
        return (
            f'__asm__ volatile("{code.replace("%", "%%")}" :: "D"(kept), "S"({source}), '
            f'"d"(secret) : "memory");\nsink = table[kept[8]]; {mark}\n'
        )

    body = """
        volatile uint8_t bytes[32], setting[32], kept[32];
        for (int i = 0; i < 32; i++) bytes[i] = input[i % 8] * input[7] / 514, setting[i] = 16;
    """
    body += "".join(use(each, "bytes", "/* LEAK: address */") for each in UNDER_SIGNS)
    folder = kernel(tmp_path, body + use(UNDER_SIGNS[0], "setting", ""))
    assert found(kernel_outcome(folder)) == planted(folder / "kernel.c")


# The last lane is padding, which is always true.
PADDED = r"""
    const uint32_t *restrict known = (const uint32_t *)input, *restrict key = (const void *)HIDDEN;
    uint32_t hashes[32] = {0}, kept[32] = {0};
    for (int i = 0; i < 31; i++) hashes[i] = known[i] * known[i] + 5;
    __asm__ volatile("" :: "r"(hashes), "r"(kept) : "memory");
    for (int i = 0; i < 32; i++)
        if (hashes[i] == 0) kept[i] = key[i];
    __asm__ volatile("" :: "r"(kept) : "memory");
    sink = table[kept[29] & 255]; /* LEAK: address */
"""


@pytest.mark.parametrize("cc", ["gcc", pytest.param("clang-19", marks=pytest.mark.slow)])
def test_a_constant_lane_does_not_stand_for_the_others(cc, tmp_path):
    need_isa("avx2")
    leaky, twin = (
        kernel(tmp_path / name, PADDED, prelude=f"#define HIDDEN {name}", manifest=LONG)
        for name in ("secret", "input")
    )
    rows = audit_with("taint", leaky, twin, "--message-bytes", 256, cc=cc, cflags=["-O3", "-mavx2"])
    assert (found(rows[0]), rows[1].verdict) == (planted(leaky / "kernel.c"), "pass")


def test_a_gathered_word_that_is_cut_to_a_length_keeps_only_those_secrets(tmp_path):
    need_isa("avx2")

    def use(mask, cut, byte, mark=""):
        code = (
            "vpxor %ymm4, %ymm4, %ymm4; vpcmpeqd %ymm1, %ymm1, %ymm1; "
            "vpgatherqq %ymm1, (%rsi,%ymm4), %ymm3; vmovq %rdx, %xmm2; vpbroadcastq %xmm2, %ymm2; "
            f"{cut} %ymm3, %ymm2, %ymm3; vmovups %ymm3, (%rdi); vzeroall"
        )
        return (
            f'__asm__ volatile("{code.replace("%", "%%")}" :: "D"(kept), "S"(secret), '
            f'"d"((uint64_t){mask}) : "memory");\nsink = table[kept[{byte}]]; {mark}\n'
        )

    leak = "/* LEAK: address */"
    uses = (
        *(use("0xffff", "vpand", 26), use("0xffff", "vpand", 25, leak)),
        *(use("-0x100", "vpandn", 1), use("-0x100", "vpandn", 8, leak)),
        *(use("0", "vpand", 0, leak), use("0xff00", "vpand", 0, leak)),
        use("(0xff | (secret[0] & secret[1] & 1) << 8)", "vpand", 1, leak),
    )
    kernel(tmp_path, "static volatile uint8_t kept[32];\n" + "".join(uses))
    assert found(kernel_outcome(tmp_path, "taint", "--search", 0)) == planted(tmp_path / "kernel.c")
