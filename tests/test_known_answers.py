"""Every back end against digests of `sigscope kat`, taken when it matched the authors' files."""

import hashlib
import tomllib
from pathlib import Path

import pytest

from sigscope.kat.answers import standard_answers
from sigscope.session import Session
from sigscope.targets.catalog import builtin_targets
from sigscope.targets.resolve import resolve_one
from support import built

ENTRIES = {
    name: entry
    for path in sorted(Path(__file__).with_name("known_answers").glob("*.toml"))
    for name, entry in tomllib.loads(path.read_text()).items()
}


def cases():
    for name, entry in ENTRIES.items():
        target = resolve_one(entry.get("target", name))
        marks = [pytest.mark.slow] if entry.get("slow") else []
        for isa in target.isas or ["portable"]:
            chosen = None if isa == "dispatch" else isa
            yield pytest.param(target.id, chosen, entry, id=f"{name}-{isa}", marks=marks)


@pytest.mark.parametrize(("target", "isa", "entry"), list(cases()))
def test_known_answers(target, isa, entry):
    with Session(built(target, isa, options=entry.get("options", ()))) as session:
        records = "".join(record.text() for record in standard_answers(session, entry["count"]))
    assert hashlib.sha256(f"# {target}\n\n{records}".encode()).hexdigest() == entry["sha256"]


def test_every_builtin_target_has_a_known_answer():
    covered = {entry.get("target", name) for name, entry in ENTRIES.items()}
    assert {target.id for target in builtin_targets()} - covered == set()
