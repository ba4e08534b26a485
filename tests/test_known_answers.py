"""Every back end against digests of `sigscope kat`, taken when it matched the authors' files."""

import hashlib
import tomllib
from pathlib import Path

import pytest

from sigscope import cpu
from sigscope.build.library import build
from sigscope.build.options import BuildOptions
from sigscope.kat.answers import standard_answers
from sigscope.session import Session
from sigscope.targets.catalog import builtin_targets
from sigscope.targets.resolve import resolve_one
from support import built, need_isa

ENTRIES = {
    name: entry
    for path in sorted(Path(__file__).with_name("known_answers").glob("*.toml"))
    for name, entry in tomllib.loads(path.read_text()).items()
}
EMULATION = (
    *("-mno-avx512f", "-mno-gfni", "-mno-vpclmulqdq", "-Wno-psabi", "-O1", "-g0"),
    *("-include", str(Path(__file__).with_name("avx512_emulation.h"))),
)
EMULATED_IN_CI = ("biscuit-128f/lanes", "banquet-l1-n57", "bnpp-rain4-n57")


def cases():
    for name, entry in ENTRIES.items():
        target = resolve_one(entry.get("target", name))
        marks = [pytest.mark.slow] if entry.get("slow") else []
        for isa in target.isas or ["portable"]:
            chosen = None if isa == "dispatch" else isa
            yield pytest.param(target.id, chosen, entry, id=f"{name}-{isa}", marks=marks)


def avx512_cases():
    for name, entry in ENTRIES.items():
        target = resolve_one(entry.get("target", name))
        if "avx512" in target.isas:
            marks = [] if name in EMULATED_IN_CI else [pytest.mark.slow]
            yield pytest.param(target.id, entry, id=name, marks=marks)


def digest(target, library, count):
    with Session(library) as session:
        records = "".join(record.text() for record in standard_answers(session, count))
    return hashlib.sha256(f"# {target}\n\n{records}".encode()).hexdigest()


@pytest.mark.parametrize(("target", "isa", "entry"), list(cases()))
def test_known_answers(target, isa, entry):
    library = built(target, isa, options=entry.get("options", ()))
    assert digest(target, library, entry["count"]) == entry["sha256"]


@pytest.mark.parametrize(("target", "entry"), list(avx512_cases()))
def test_avx512_in_emulation(target, entry):
    need_isa("avx2")
    if not cpu.missing_features("avx512"):
        pytest.skip("this CPU runs the real instructions")
    choices = BuildOptions(None, EMULATION, "avx512", tuple(entry.get("options", ())))
    assert digest(target, build(resolve_one(target), choices), entry["count"]) == entry["sha256"]


def test_every_builtin_target_has_a_known_answer():
    covered = {entry.get("target", name) for name, entry in ENTRIES.items()}
    assert {target.id for target in builtin_targets()} - covered == set()
