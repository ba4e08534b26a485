"""The CPU features that code picks a back end by, and how to make cpuid show another CPU.

The bits are those of the CPUID instruction in volume 2A of Intel's manual.
"""

import struct
from collections.abc import Mapping
from dataclasses import dataclass

from sigscope.host import cpu

# A leaf, a subleaf, and a register from 0 for eax to 3 for edx.
_Word = tuple[int, int, int]
_ANY_SUBLEAF = 0xFF
_VENDOR = ((0, _ANY_SUBLEAF, 1), (0, _ANY_SUBLEAF, 3), (0, _ANY_SUBLEAF, 2))
_SIGNATURE, _1_ECX = (1, _ANY_SUBLEAF, 0), (1, _ANY_SUBLEAF, 2)
_7_EBX, _7_ECX, _7_EDX, _7_1_EAX, _XCR0 = (7, 0, 1), (7, 0, 2), (7, 0, 3), (7, 1, 0), (13, 0, 0)
_LAST_LEAF, _EXTENDED_ECX = (0, _ANY_SUBLEAF, 0), (0x80000001, _ANY_SUBLEAF, 2)
_WORDS_OF_EXTENSIONS = (_1_ECX, _7_EBX, _7_ECX, _7_EDX, _7_1_EAX, _EXTENDED_ECX)


@dataclass(frozen=True)
class Feature:
    flag: str
    """In /proc/cpuinfo."""
    bits: Mapping[_Word, tuple[int, ...]]
    needs: tuple[str, ...] = ()


def _of_avx512(flag: str, word: _Word, *bits: int) -> Feature:
    return Feature(flag, {word: bits}, needs=("AVX-512VL",))


FEATURES = {
    "AMX": Feature("amx_tile", {_7_EDX: (22, 24, 25)}, needs=("AVX-512",)),
    "AVX-512FP16": _of_avx512("avx512_fp16", _7_EDX, 23),
    "AVX-512VP2INTERSECT": _of_avx512("avx512_vp2intersect", _7_EDX, 8),
    "AVX-512BF16": _of_avx512("avx512_bf16", _7_1_EAX, 5),
    # With SHA512, SM3, SM4 and AVX-IFMA, which have no flag of their own.
    "AVX-VNNI": Feature("avx_vnni", {_7_1_EAX: (0, 1, 2, 4, 23)}, needs=("AVX2",)),
    "AVX-512BITALG": _of_avx512("avx512_bitalg", _7_ECX, 12),
    "AVX-512VPOPCNTDQ": _of_avx512("avx512_vpopcntdq", _7_ECX, 14),
    "AVX-512VBMI2": _of_avx512("avx512_vbmi2", _7_ECX, 6),
    "GFNI": Feature("gfni", {_7_ECX: (8,)}),
    "VAES": Feature("vaes", {_7_ECX: (9,)}, needs=("AVX2", "AES-NI")),
    "VPCLMULQDQ": Feature("vpclmulqdq", {_7_ECX: (10,)}, needs=("AVX2", "PCLMUL")),
    "AVX-512VBMI": _of_avx512("avx512vbmi", _7_ECX, 1),
    "AVX-512IFMA": _of_avx512("avx512ifma", _7_EBX, 21),
    "AVX-512VNNI": _of_avx512("avx512_vnni", _7_ECX, 11),
    # With DQ and BW, as no CPU has one without the others.
    "AVX-512VL": Feature("avx512vl", {_7_EBX: (17, 30, 31)}, needs=("AVX-512",)),
    "AVX-512": Feature("avx512f", {_7_EBX: (16, 28), _XCR0: (5, 6, 7)}, needs=("AVX2",)),
    "SHA-NI": Feature("sha_ni", {_7_EBX: (29,)}),
    "ADX": Feature("adx", {_7_EBX: (19,)}),
    "AVX2": Feature("avx2", {_7_EBX: (5,)}, needs=("AVX",)),
    "LZCNT": Feature("abm", {_EXTENDED_ECX: (5,)}),
    "BMI": Feature("bmi2", {_7_EBX: (3, 8)}),
    "RDRAND": Feature("rdrand", {_1_ECX: (30,), _7_EBX: (18,)}),
    "AVX": Feature("avx", {_1_ECX: (12, 28, 29), _XCR0: (2,)}, needs=("SSE4", "XSAVE")),
    "XSAVE": Feature("xsave", {_1_ECX: (26, 27)}),
    "AES-NI": Feature("aes", {_1_ECX: (25,)}),
    "PCLMUL": Feature("pclmulqdq", {_1_ECX: (1,)}),
    "SSE4": Feature("sse4_1", {_1_ECX: (19, 20, 22, 23)}, needs=("SSSE3",)),
    "SSSE3": Feature("ssse3", {_1_ECX: (0, 9)}),
    "any extension": Feature("sse2", dict.fromkeys(_WORDS_OF_EXTENSIONS, tuple(range(32)))),
}
"""From the newest to the oldest."""


@dataclass(frozen=True)
class CpuModel:
    vendor: bytes
    signature: int
    """Its family, model and stepping."""
    lacks: tuple[str, ...] = ()
    last_leaf: int | None = None
    """Of cpuid, if it lacks those that tell of extensions."""


def _down_to(name: str) -> tuple[str, ...]:
    return tuple(FEATURES)[: tuple(FEATURES).index(name) + 1]


_INTEL, _AMD = b"GenuineIntel", b"AuthenticAMD"
MODELS = {
    "Sapphire Rapids": CpuModel(_INTEL, 0x806F8),
    "Ice Lake": CpuModel(_INTEL, 0x606A6, _down_to("AVX-VNNI")),
    "Skylake-SP": CpuModel(_INTEL, 0x50654, (*_down_to("AVX-512VNNI"), "SHA-NI")),
    "Alder Lake": CpuModel(_INTEL, 0x90672, ("AVX-512",)),
    "Haswell": CpuModel(_INTEL, 0x306C3, _down_to("ADX")),
    "Sandy Bridge": CpuModel(_INTEL, 0x206A7, _down_to("RDRAND")),
    "Silvermont": CpuModel(_INTEL, 0x30673, (*_down_to("BMI"), "XSAVE")),
    "Zen 4": CpuModel(_AMD, 0xA10F11),
    "Zen 3": CpuModel(_AMD, 0xA00F11, ("AVX-VNNI", "GFNI", "AVX-512")),
    "Zen 2": CpuModel(_AMD, 0x830F10, _down_to("AVX-512")),
    "K8": CpuModel(_AMD, 0xF48, tuple(FEATURES), last_leaf=1),
}
"""Some code asks who made the CPU, or shuns an instruction on a model where it is slow."""

Hiding = tuple[str, ...]
"""Names in FEATURES, and so those that need them too; the last is the one that matters. Or else
one name in MODELS."""

HIDING_OF_ISA: dict[str, Hiding] = {
    "portable": tuple(FEATURES),
    "avx2": _down_to("AVX-512"),
    "avx512": (),
}


def present() -> list[str]:
    flags = cpu.features()
    return [name for name, feature in FEATURES.items() if feature.flag in flags]


def described(hiding: Hiding) -> str:
    return f"as on {hiding[-1]}" if hiding[-1] in MODELS else f"without {hiding[-1]}"


def _is_hidden(name: str, hiding: Hiding) -> bool:
    return name in hiding or any(_is_hidden(each, hiding) for each in FEATURES[name].needs)


def disguise_arguments(hiding: Hiding) -> list[str]:
    """For harness/runner/follow/disguise.h."""
    rows: list[tuple[int, ...]] = []
    if hiding and (model := MODELS.get(hiding[-1])):
        values = (*struct.unpack("<3I", model.vendor), model.signature, model.last_leaf)
        words = zip((*_VENDOR, _SIGNATURE, _LAST_LEAF), values, strict=True)
        rows = [(*word, 0xFFFFFFFF, value) for word, value in words if value is not None]
        hiding = model.lacks
    rows += (
        (*word, sum(1 << bit for bit in bits), 0)
        for name, feature in FEATURES.items()
        if _is_hidden(name, hiding)
        for word, bits in feature.bits.items()
    )
    return [",".join(map(str, row)) for row in rows]
