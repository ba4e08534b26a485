import csv
import io

import pytest

from sigscope import stats
from sigscope.results.base import OPS
from sigscope.results.model import Benchmark, Results
from sigscope.results.store import save_results
from sigscope.tables import biscuit, collection, formats, gains, related
from sigscope.tables.model import NOT_MEASURED, Number, Table
from sigscope.targets.resolve import resolve_one
from support import sigscope


def like_the_paper(counter, hypercube_factor=1.0):
    """Results whose every sample is the published figure."""
    results = Results()
    for number, variant in biscuit.VARIANT_OF_TABLE.items():
        for name in biscuit.SETS:
            for op in OPS:
                factor = hypercube_factor if variant == "hypercube" else 1
                cost = round(biscuit.paper_figure(number, name, op) * factor)
                row = Benchmark(
                    target=f"{name}/{variant}",
                    op=op,
                    counter=counter,
                    samples=[cost] * 6,
                    batches=[3, 3],
                    stack_bytes=int(biscuit.paper_figure(number, name, f"{op}_memory") * factor),
                    **stats.summarize([[cost] * 3] * 2),
                )
                results.benchmarks.append(row)
    return results


def cells(table):
    return list(csv.DictReader(io.StringIO(formats.to_csv(table))))


def test_each_cell_stands_beside_the_published_one():
    tables = biscuit.paper_tables(like_the_paper("cycles", hypercube_factor=0.5))
    assert [(table.name, len(table.rows)) for table in tables] == [(f"table{n}", 18) for n in "345"]
    row = cells(tables[2])[1]
    assert (row["set"], row["op"], row["mean cycles"]) == ("biscuit-128s", "sign", "13961038")
    assert (row["paper cycles"], row["paper bytes"]) == ("27922077", "814256")
    assert (row["cycles ratio"], row["memory ratio"]) == ("0.5", "0.5")
    assert "Not within 25%" in tables[2].notes[-1]
    assert "Not within 25%" not in tables[0].notes[-1]


def test_ticks_get_no_ratio_to_the_papers_cycles():
    header = biscuit.paper_tables(like_the_paper("tsc"))[0].header
    assert "mean ticks" in header
    assert [title for title in header if "cycles" in title] == ["paper cycles"]


def test_a_missing_cell_is_never_a_zero_nor_filled_from_another_run():
    results = like_the_paper("tsc")
    results.benchmarks[1].run = "another"
    row = cells(biscuit.paper_tables(results)[0])[1]
    assert (row["mean ticks"], row["memory bytes"]) == (NOT_MEASURED, NOT_MEASURED)


def test_the_papers_own_figures_give_its_claimed_ranges():
    found = gains.gains(like_the_paper("cycles"))
    assert len(found) == 24
    assert all(gain.reproduced and gain.value == pytest.approx(gain.paper) for gain in found)
    assert "claims 18–28%; here 17 to 28%" in gains.claim_summaries(found)[0]


def test_a_gain_more_than_5_points_off_is_not_reproduced():
    # 128s signs at 48.5% of Table 4, and 256s at 16.9%; a fifth less is 9.7 and 3.4 points.
    found = gains.gains(like_the_paper("tsc", hypercube_factor=0.8))
    verdicts = {g.set_name: g.reproduced for g in found if (g.new, g.op) == ("hypercube", "sign")}
    assert (verdicts["biscuit-128s"], verdicts["biscuit-256s"]) == (False, True)


def test_users_text_stays_text_in_every_format():
    table = Table("t", "a_b", ["name", "n"], [["=x<&_$|[", Number(-1, "-1")]], ["100% --full"])
    assert formats.to_csv(table) == "name,n\n'=x<&_$|[,-1\n"
    assert r"| =x\<\&\_\$\|\[ | -1 |" in formats.to_markdown(table)
    assert r"=x\textless{}\&\_\$\textbar{}{[} & -1 \\" in formats.to_latex(table)
    assert r"100\% -{}-full" in formats.to_latex(table)


@pytest.mark.parametrize("paper", list(related.papers()))
def test_every_rule_and_short_target_of_a_paper_is_in_use(paper):
    covered = [line for line in related.lines(paper) if line.target]
    rules = related.papers()[paper].rules
    assert all(any(rule.fits(line.figure) for line in covered) for rule in rules)
    assert set(related.target_ids(paper, full=False)) <= set(related.target_ids(paper, full=True))


def test_a_row_with_other_parameters_is_not_claimed():
    by_row = {
        (x.figure.table, x.figure.scheme, x.figure.params): x.target
        for x in related.lines("kales-zaverucha")
    }
    assert by_row["7", "BN++Rain4", "N=57 tau=23"] is None
    assert by_row["7", "BN++Rain4 (with B.2 and B.1.2)", "N=57 tau=23"] == "bnpp-rain4-n57"
    assert by_row["6", "Limbo", "N=16 tau=40"] is None


def test_every_target_of_the_tables_exists():
    for name in collection.target_ids(collection.paper_names(), full=True):
        assert resolve_one(name).id == name


def test_tables_are_redrawn_from_a_file_in_every_format(tmp_path):
    save_results(like_the_paper("tsc"), tmp_path / "results.json")
    finished = sigscope("tables", tmp_path / "results.json", "--out", tmp_path / "out")
    assert "69,849,933" in finished.stdout
    names = {path.name for path in (tmp_path / "out").iterdir()}
    assert {f"table{n}.{kind}" for n in "345" for kind in ("md", "csv", "tex")} <= names
    assert {"gains.md", "steps.svg", "steps.pdf", "steps.png", "steps.csv"} <= names
    assert (
        r"\caption{The paper's Table 5, regenerated: " in (tmp_path / "out/table5.tex").read_text()
    )


def test_a_related_paper_is_measured_and_its_sizes_match(tmp_path):
    sigscope("tables", "--paper", "banquet", "--runs", 2, "--out", tmp_path)
    rows = list(csv.DictReader((tmp_path / "banquet.csv").read_text().splitlines()))
    size = next(row for row in rows if row["figure"] == "sig size")
    assert (size["here"], size["paper"]) == ("19.776", "19.8")
    assert "picnic3" in (tmp_path / "banquet-not-covered.md").read_text()


@pytest.mark.slow
def test_quick_fills_every_cell(tmp_path):
    sigscope("tables", "--quick", "--out", tmp_path)
    for name in ("table3", "table4", "table5", "gains", "lanes", "mqdss", "kales-zaverucha"):
        assert NOT_MEASURED not in (tmp_path / f"{name}.csv").read_text()
