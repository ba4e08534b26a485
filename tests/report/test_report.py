import re

import pytest
from playwright.sync_api import expect, sync_playwright

from figures.made_up import AWKWARD, add, empty, like_the_paper, report_text, rivals, saved
from support import need_tool, run_program, sigscope

MARKUP = "<i id=marked>x</i>"
VERDICT = "(?:not |partly )?reproduced|not measured|not comparable|pass|inconclusive"
SUBJECT = r"Table 2: \w+|Tables 3 to 5(?:: \w+)?|The gain of \w+|Constant time"


def verdicts(results):
    """Those of the page's summary, by subject."""
    return dict(re.findall(rf"({SUBJECT}) ({VERDICT})\b", report_text(saved(results))))


def test_a_report_on_other_code_says_nothing_of_biscuit():
    text = report_text(saved(rivals()), saved(empty()))
    assert "Ranked by signing" in text
    assert not re.findall(r"Biscuit|Table \d|reproduced", text)


def test_two_points_make_no_figure():
    assert "against speed" not in report_text(saved(add(add(empty(), "a", 1, 2), "b", 2, 1)))


@pytest.mark.slow
def test_verdicts_follow_the_figures():
    same, slow = verdicts(like_the_paper()), verdicts(like_the_paper(hypercube_factor=1.5))
    assert same["The gain of hypercube"] == same["Tables 3 to 5: memory"] == "reproduced"
    assert same["Tables 3 to 5: cycles"] == "not comparable"
    assert (slow["The gain of canonical"], slow["The gain of hypercube"]) == (
        "reproduced",
        "not reproduced",
    )


def test_part_of_a_table_is_only_partly_reproduced():
    results = like_the_paper()
    results["benchmarks"] = [row for row in results["benchmarks"] if "128f" in row["target"]]
    assert verdicts(results)["The gain of canonical"] == "partly reproduced"


def test_a_missing_shard_is_no_pass():
    row = {"target": "a", "op": "sign", "engine": "taint", "verdict": "pass", "run": "r"}
    results = empty() | {"audits": [row], "runs": {"r": {}}}
    assert verdicts(results)["Constant time"] == "pass"
    results["runs"]["r"]["shard"] = {"index": 1, "count": 2, "job": "j"}
    assert verdicts(results)["Constant time"] == "inconclusive"


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    folder = tmp_path_factory.mktemp("my report")
    results = add(rivals(), AWKWARD, 1e6, 900, label=MARKUP, warnings=[f"Forgeable {MARKUP}"])
    file = "long/" * 40 + "a.c"
    finding = {"kind": "branch", "file": file, "line": 7, "text": f"if (k) {MARKUP}"}
    trusted = {"source": "mark", "what": "h2", "reason": f"It is sent {MARKUP}"}
    leak = {"target": AWKWARD, "op": "sign", "engine": "taint", "verdict": "leak", "run": "r"}
    leak |= {"build": AWKWARD, "findings": [finding], "declassifications": [trusted]}
    results["audits"] = [leak]
    results["failures"] = [{"target": "broken", "kind": "build", "detail": f"`sigscope {MARKUP}`"}]
    results["runs"]["r"]["command"].append(MARKUP)
    saved(results, folder / "a.json")
    saved(like_the_paper(), folder / "b.json")
    sigscope("params", "mqdss-31-64", "--out", folder)
    printed = sigscope("report", folder, "--out", folder / "report.html").stdout
    assert printed == f"{folder / 'report.html'}\n"
    return folder / "report.html"


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=need_tool("chromium"))


def test_the_page_has_its_parts_in_order(page):
    text = page.read_text()
    parts = ['id="summary"', 'class="live"', *(f">Table {number}" for number in (3, 4, 5))]
    parts += ["Verdicts", "a.c:7", "It is sent", "2^186.4, not 2^256", "Turbo is on."]
    place = 0
    for part in parts:
        place = text.index(part, place)
    assert "sigscope params mqdss-31-64" in text
    assert not re.findall(r'(?:src|srcset|href)="(?!data:|#)|url\((?!#)|@import', text)


@pytest.mark.parametrize("width", [360, 1280])
def test_in_a_browser_on_a_phone_and_a_desktop(browser, page, width):
    is_phone, complaints = width < 640, []
    screen = {"width": width, "height": 800}
    tab = browser.new_context(viewport=screen, has_touch=is_phone, offline=True).new_page()
    tab.on("console", lambda message: complaints.append(message.text))
    tab.on("pageerror", complaints.append)
    tab.goto(page.as_uri())
    figure = tab.locator("#figure")
    canvas, tip = figure.locator(".canvas:visible"), figure.locator(".tip")
    assert canvas.bounding_box()["width"] > min(0.85 * width, 900)

    def point_at_falcon():
        point = canvas.locator('.point[data-text^="falcon"]').first
        (point.tap if is_phone else point.hover)()
        return point.bounding_box()

    spot = point_at_falcon()
    assert "falcon-512/clean\nsignature size: 666 bytes\nsigning: 16.0 M ticks" in tip.inner_text()
    switch = figure.get_by_label("falcon-512/clean")
    marker = canvas.locator(f"svg .series{switch.get_attribute('value')} use").first
    for key, size in (("x", "width"), ("y", "height")):
        drawn = marker.bounding_box()
        assert drawn[key] + drawn[size] / 2 == pytest.approx(spot[key] + spot[size] / 2, abs=3)
    switch.uncheck()
    assert not marker.is_visible()
    assert not canvas.locator(".front:visible").count()
    assert not canvas.locator('.point[data-text^="falcon"]:visible').count()
    switch.check()
    assert marker.is_visible()

    assert not tab.get_by_text("Turbo is on.").first.is_visible()
    tab.get_by_role("link", name="Warnings").click()
    expect(tab.locator("#warnings").get_by_text(f"Forgeable {MARKUP}")).to_be_visible()
    for summary in tab.locator("details:not([open]) > summary").element_handles():
        summary.click()
    assert tab.get_by_text("Turbo is on.").first.is_visible()
    assert tab.evaluate("document.documentElement.scrollWidth") == width
    assert tab.evaluate("[...document.links].every(a => !a.hash || document.querySelector(a.hash))")
    assert not tab.locator("#marked").count()
    assert not complaints


def test_it_prints_unfolded(browser, page):
    tab, pdf = browser.new_page(), page.with_suffix(".pdf")
    tab.goto(page.as_uri())
    tab.pdf(path=pdf)
    assert "Turbo is on." in run_program(need_tool("pdftotext"), pdf, "-")


def test_the_page_never_replaces_its_input(tmp_path):
    before = saved(empty(), tmp_path / "r.json").read_bytes()
    sigscope("report", "r.json", "--out", "./r.json", cwd=tmp_path, status=2)
    assert (tmp_path / "r.json").read_bytes() == before
