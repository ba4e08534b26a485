import csv
import itertools
import json
import os
from xml.etree import ElementTree
from xml.sax.saxutils import escape

import pytest
from matplotlib.transforms import Bbox

from figures.made_up import (
    AWKWARD,
    CURVE,
    add,
    draw,
    empty,
    published,
    report_text,
    saved,
    sweep,
)
from support import refusal, sigscope

LEAST_POINTS = 8


def data(drawing, op="sign"):
    return [row for row in drawing.rows if row["op"] == op]


@pytest.mark.slow
def test_a_set_with_a_warning_or_no_level_is_shown_but_is_not_on_the_front():
    results = sweep()
    about = {"scheme": "Weak", "label": "for comparison only", "warnings": ["Forgeable."]}
    add(results, "weak/compat", 1000, 100, parameters={"level": 1}, **about)
    add(results, "mine", 2e7, 5700, run="other")
    drawing = draw(results, "schemes-level1")
    on_front = [row["target"] for row in data(drawing) if row["on Pareto front"] == "yes"]
    assert on_front == [f"demo-n{parties}/fast" for parties in CURVE]
    assert {"Weak/compat (for comparison only)", "mine (level not stated)"} < set(drawing.legend)
    captions = report_text(saved(results))
    assert "weak/compat (for comparison only): Forgeable." in captions
    assert "From 2 runs" in captions


def test_a_second_machine_is_beside_the_first_with_its_own_front():
    drawing = draw(sweep(sweep(), slower=3, machine="old", run="r2"), "tradeoff-demo-level1")
    assert {"Demo/fast (CPU m)", "Demo/fast (CPU old)"} < set(drawing.legend)
    assert [row["on Pareto front"] for row in data(drawing)] == ["yes"] * 2 * len(CURVE)


def test_ticks_and_cycles_never_share_an_axis():
    results = sweep(sweep(), counter="cycles", machine="pmu", run="r2")
    for unit in ("ticks", "cycles"):
        assert {row["unit"] for row in data(draw(results, f"tradeoff-demo-level1-{unit}"))} == {
            unit
        }
    for unit, panels in (("ticks", 4), ("cycles", 2)):
        drawing = draw(results, f"published-level1-{unit}")
        assert len(drawing.panels) == panels
        for panel in drawing.panels:
            shows_published = "x" in panel["markers"]
            assert ("cycles" in panel["label"]) == shows_published
        assert "published, from other machines" in drawing.legend


def test_a_repeated_build_comes_from_the_fuller_run():
    about = sweep()["builds"]["demo-n32/fast"]
    del about["target"], about["sig_bytes"]
    results = add(sweep(), "demo-n32/fast", 9e9, 7544, run="later", **about)
    assert max(float(row["value"]) for row in data(draw(results, "tradeoff-demo-level1"))) < 9e9


def test_gains_pair_variants_of_one_run_only(tmp_path):
    results = sweep(sweep(), "plain", rank=1, slower=4)
    gains = data(draw(results, "gains-demo-level1"))
    assert [(row["step"], int(row["N"]), float(row["speed-up"])) for row in gains] == [
        ("fast over plain", parties, 4) for parties in CURVE
    ]
    apart = sweep(sweep(), "plain", rank=1, slower=4, run="r2")
    assert "names no figure" in refusal("plot", saved(apart), "--only", "gains*", cwd=tmp_path)


@pytest.mark.parametrize("wide", [False, True])
@pytest.mark.parametrize("name", ["tradeoff-demo-level1", "published-level1"])
def test_no_text_overlaps_or_leaves_the_figure(name, wide):
    results = add(sweep(sweep(), "plain", rank=1, slower=1.1), "large", 1e6, 40_000)
    drawing = draw(results, name, wide=wide)
    frame = Bbox.from_extents(*drawing.frame)
    boxes = [(text, Bbox.from_extents(*edges)) for text, edges in drawing.boxes]
    assert not [(a, b) for (a, x), (b, y) in itertools.combinations(boxes, 2) if x.overlaps(y)]
    assert all(frame.contains(*box.min) and frame.contains(*box.max) for _, box in boxes)
    assert drawing.least_points >= LEAST_POINTS
    if name.startswith("published"):
        names = {row["scheme"] for row in published("biscuit") if row["table"] == "1"}
        assert sum(text in names for text, _ in boxes) == 2 * len(names)


def test_an_awkward_name_stays_text_and_files_repeat_exactly(tmp_path):
    path = saved(add(add(sweep(), AWKWARD, 1e6, 9000), "_b$^$", 2e6, 9000), tmp_path / "r.json")
    for folder in ("a", "b"):
        flags = ("--out", tmp_path / folder, "--only", "sch*", "--width", "column")
        sigscope("plot", path, *flags, fresh=folder == "b")
    files = {path.suffix: path.read_bytes() for path in (tmp_path / "a").iterdir()}
    assert files == {path.suffix: path.read_bytes() for path in (tmp_path / "b").iterdir()}
    assert (files[".pdf"][:4], files[".png"][1:4]) == (b"%PDF", b"PNG")
    assert b"Type3" not in files[".pdf"]
    ElementTree.fromstring(files[".svg"])
    assert escape(AWKWARD) in files[".svg"].decode()
    # As math text, this one would not even parse.
    assert "_b$^$" in files[".svg"].decode()
    targets = {row["target"] for row in csv.DictReader(files[".csv"].decode().splitlines())}
    assert f"'{AWKWARD}" in targets


def test_a_file_with_only_the_promised_fields(tmp_path):
    row = {"target": "x/y", "op": "sign", "counter": "tsc", "median": 5, "mean": 5, "build": "b"}
    document = {"format": 1, "builds": {"b": {"sig_bytes": 10}}, "benchmarks": [row]}
    document["benchmarks"] += [row | {"target": "sizeless", "build": None}, row | {"op": "keygen"}]
    (tmp_path / "r.JSON").write_text(json.dumps(document))
    finished = sigscope("plot", tmp_path, "--out", tmp_path, "--format", "svg")
    assert "left out, for want of a size or a cost: sizeless" in finished.stderr
    assert "x/y" in (tmp_path / "schemes.csv").read_text()


@pytest.mark.parametrize("verb", ["plot", "report"])
@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('{"format": 2}', "Upgrade sigscope"),
        ('{"format": 1, "benchm', "is damaged"),
        ('{"format": 1, "benchmarks": [{"target": 3}]}', "benchmarks.0."),
    ],
)
def test_a_newer_or_damaged_file(tmp_path, verb, content, cause):
    (tmp_path / "r.json").write_text(content)
    said = sigscope(verb, "r.json", cwd=tmp_path, status=2).stderr
    assert "r.json" in said
    assert cause in said
    assert [path.name for path in tmp_path.iterdir()] == ["r.json"]


def many(count):
    results = empty()
    for index in range(count):
        about = {"parameters": {"level": 1, "N": 2 + index}}
        about |= {"scheme": "Demo"} if index % 2 else {}
        add(results, f"t{index}", 1e6 + 997 * index, 50_000 - index * 7 % 40_000, **about)
    return results


@pytest.mark.slow
def test_ten_times_the_results_take_at_most_about_ten_times_as_long(tmp_path):
    def seconds(results):
        flags = ("--out", tmp_path, "--format", "svg", "--width", "page")
        started = os.times().children_user
        sigscope("plot", saved(results), *flags, fresh=True)
        return os.times().children_user - started

    assert seconds(many(5000)) < 12 * seconds(many(500))


@pytest.mark.slow
def test_a_crowd_of_series_keeps_a_short_legend_and_all_its_data():
    drawing = draw(many(80), "schemes-level1")
    assert "25 more (see the CSV file)" in drawing.legend
    assert len(data(drawing)) == 80
