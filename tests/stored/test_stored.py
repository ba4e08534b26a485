"""Files that users stored open whole. Those in format1/ came from 0.1.0: never edit them."""

import json
from pathlib import Path

import pytest

from figures.made_up import report_text
from sigscope import load_results
from support import PROJECT, sigscope

STORED = sorted(Path(__file__).with_name("format1").glob("*.json"))
REFERENCE = sorted((PROJECT / "reports/reference").glob("*.json"))
# Rows of each kind that have to reach the page, by a word that only they bring.
WORDS = ("leaky", "toy.c", "table.c", "unbuildable", "truncated", "mqdss-31-64", "toy-fast")

every_file = pytest.mark.parametrize(
    "path", STORED + REFERENCE, ids=lambda path: f"{path.parent.name}/{path.name}"
)


def lost(stored, loaded, place=""):
    """The places of what `stored` has and `loaded` lacks. It may have more keys."""
    if isinstance(stored, dict) and isinstance(loaded, dict):
        for key, value in stored.items():
            inside = f"{place}.{key}"
            yield from lost(value, loaded[key], inside) if key in loaded else [inside]
    elif isinstance(stored, list) and isinstance(loaded, list) and len(stored) == len(loaded):
        for index, pair in enumerate(zip(stored, loaded, strict=True)):
            yield from lost(*pair, f"{place}[{index}]")
    elif stored != loaded:
        yield place


def content_of(path):
    """A later release may move the format's number on."""
    document = json.loads(path.read_text())
    assert document.pop("format") == 1
    return document


def test_the_files_hold_every_kind_of_row():
    assert REFERENCE
    kinds = {key for path in STORED for key, rows in content_of(path).items() if rows}
    assert {"benchmarks", "comparisons", "audits", "checks", "estimates", "failures"} < kinds


@every_file
def test_loading_keeps_every_value(path):
    assert list(lost(content_of(path), load_results(path).model_dump(mode="json"))) == []


@every_file
def test_merging_keeps_every_value(path, tmp_path):
    sigscope("merge", path, "--out", tmp_path / "merged.json", status=None)
    assert list(lost(content_of(path), json.loads((tmp_path / "merged.json").read_text()))) == []


def test_stored_shards_join_into_a_whole_audit(tmp_path):
    shards = [path for path in STORED if "shard" in path.name]
    said = sigscope("merge", *shards, "--out", tmp_path / "all.json", status=1).stderr
    assert "lacks shard" not in said
    rows = [row for path in shards for row in content_of(path)["audits"]]
    assert list(lost(rows, json.loads((tmp_path / "all.json").read_text())["audits"])) == []


@pytest.mark.parametrize("path", STORED, ids=lambda path: path.name)
def test_each_stored_file_is_drawn(path):
    assert path.name in report_text(path)


@pytest.mark.slow
def test_the_stored_files_are_drawn_together():
    text = report_text(*STORED)
    assert [word for word in WORDS if word not in text] == []


@pytest.mark.slow
def test_the_reference_run_is_drawn():
    text = report_text(*REFERENCE)
    assert all(f"Table {number}" in text for number in range(1, 6))
    assert "biscuit-128f/lanes" in text
