"""The tracker's rules against the CPU. differential.c says how."""

import json
import subprocess

import pytest

from audit_support import need_engine
from support import need_isa
from tracker.building import build_differential

# The file, right and wrong, and who suffers. Zydis's tables would have caused the first three.
SABOTAGE = [
    ("operands.c", "== ZYDIS_MNEMONIC_BLSI ?", "== ZYDIS_MNEMONIC_INVALID ?", "blsi"),
    ("operands.c", "may_keep_flags() ?", "may_keep_flags() && 0 ?", "shl"),
    ("operands.c", "place.bytes = 8;", "return place;", "cmpxchg"),
    ("compiled.c", "sgs_leftward && effect->flags_read", "sgs_leftward && 0", "adc"),
    ("compiled.c", "shadow_at(effect->base, 8)", "shadow_at(effect->index, 8)", "movzx"),
]


def run(program, **arguments):
    words = [f"{name}={value}" for name, value in arguments.items()]
    said = subprocess.run([program, *words], check=True, capture_output=True, text=True).stdout
    *unsound, tested, _ = map(json.loads, said.splitlines())
    return {each["mnemonic"]: each["text"] for each in unsound}, tested["mnemonics"]


@pytest.fixture(autouse=True)
def _on_x86():
    need_engine("taint")
    need_isa("avx2")


@pytest.mark.parametrize(
    ("isa", "draws", "fewest"),
    [
        ("avx2", 3_000_000, 730),
        ("avx512", 12_000_000, 560),
        pytest.param("avx2", 60_000_000, 730, marks=pytest.mark.slow),
    ],
)
def test_no_rule_loses_a_secret(isa, draws, fewest):
    need_isa(isa)
    per_form = 24 if draws > 20_000_000 else 2
    unsound, mnemonics = run(
        build_differential(), draws=draws, per_form=per_form, avx512=int(isa == "avx512")
    )
    assert unsound == {}
    assert mnemonics >= fewest


def test_broken_rules_are_caught(tmp_path):
    program = build_differential([each[:3] for each in SABOTAGE], tmp_path)
    unsound, _ = run(program, draws=2_000_000, per_form=4)
    assert {each[3] for each in SABOTAGE} <= set(unsound)
