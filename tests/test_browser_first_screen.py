"""The HTML report's first screen says what the terminal says, and draws it honestly."""

import re

import pytest
import traces
from browsing import PHONE, opened, runs_of, three_kernels
from support import DATA, cli, flat, paths
from synthetic import launch, workload

from profcompare import compare
from profcompare.reports.html import drawing

NO_SCRIPTS = {"java_script_enabled": False}
FAULTY = paths(DATA / "h100/sound_1.csv.gz", DATA / "h100/faulty.csv.gz")


def bars(page):
    """Where each starts and ends, in pixels."""
    boxes = page.eval_on_selector_all(
        ".waterfall rect", "all => all.map(x => x.getBBox()).map(x => [x.x, x.x + x.width])"
    )
    return [tuple(box) for box in boxes]


def as_times(boxes, first):
    """Flat, on the scale by which the first bar is that long."""
    return [first * x / boxes[0][1] for box in boxes for x in box]


def test_it_states_all_that_the_terminal_does_without_scripts(report):
    page = report(*FAULTY, **NO_SCRIPTS)
    said = flat(page.inner_text("#overview"))
    *paragraphs, _hint = cli("analyze", *FAULTY).stdout.split("\n\n")
    lines = [flat(line) for line in "\n".join(paragraphs).splitlines()]
    said = said.replace(" Verdict ", " ")  # the terminal leaves that column without a heading
    assert len(lines) > 20 and [line for line in lines if line not in said] == []
    assert len(bars(page)) == 2 + 5 and not page.locator("#search").is_visible()


def test_the_one_real_finding_of_a_real_pair_needs_no_scrolling(report, corpus):
    page = report(*paths(*sorted((corpus / "apps/gemm-mi325x").iterdir())), **NO_SCRIPTS)
    evidence = page.locator("#overview tr", has_text="-36.5%")
    assert "Scalar" in evidence.inner_text() and evidence.bounding_box()["y"] < 720


def test_the_waterfall_starts_at_zero_so_that_noise_looks_small(report):
    page = report(*runs_of({"gemm": (100_000, 100_500), "copy": (100_000, 99_900)}))
    expected = [0, 200, 200, 200.5, 200.4, 200.5, 0, 200.4]
    assert as_times(bars(page), 200) == pytest.approx(expected, abs=0.02)
    assert page.locator(f".waterfall rect[fill='{drawing.GREY}']").count() == 2
    assert page.evaluate("window.Plotly") is None


def test_several_waterfalls_share_a_scale_and_no_run_looks_like_a_verdict(report):
    times = (100_000, 50_000, 400_000, 200_000, 100_000, 25_000)
    page = report(*runs_of({"gemm": times, "a_much_longer_name_" * 2: [None] * 5 + [25_000]}))
    totals = page.locator(".waterfall .total rect")
    widths = totals.evaluate_all("all => all.map(x => x.getBBox().width)")
    expected = [100, 50, 100, 400, 100, 200, 100, 100, 100, 50]
    assert [100 * x / widths[0] for x in widths] == pytest.approx(expected, rel=0.01)
    colours = set(totals.evaluate_all("all => all.map(x => x.getAttribute('fill'))"))
    assert len(colours) == 6 and not colours & {drawing.BETTER, drawing.WORSE}
    assert drawing.colour(0) not in map(drawing.colour, range(1, 40))


def test_a_longer_capture_is_drawn_per_iteration(report):
    def capture(name, iterations, gemm):
        step = [launch("gemm", gemm), launch("copy", 50_000), launch("fill", 50_000)]
        return workload(name, *step * iterations)

    runs = capture("a", 10, 100_000), capture("b", 30, 150_000)
    page = report(*paths(*runs))
    times = as_times(bars(page), 2.0)
    assert times[:4] + times[-2:] == pytest.approx([0, 2, 2, 2.5, 0, 2.5], abs=0.01)
    assert "as many iterations" in page.inner_text(".waterfall")
    figure = compare(*runs).figures()["Total time"]
    assert figure.data[0].x == pytest.approx([2, 0.5, 0, 0, 2.5])


def test_the_gate_heads_its_evidence_and_links_to_kernels(report, without_plotly):
    page = report(*FAULTY, command="check", code=1)
    for table in page.locator("#gate table").all():
        headings = table.locator("th").all_inner_texts()
        assert headings[-5:] == ["Evidence", "A", "B", "Change", "Verdict"]
    assert not page.locator("#gate p", has_text="(all)").locator("a").count()
    page.locator("#gate").get_by_role("link", name="gather").first.click()
    opened(page, "gather")


def test_rows_are_called_what_they_are(report):
    def run(name, large):
        return workload(name, launch("gemm", 50_000, GPU_ID=2), launch("gemm", large, GPU_ID=3))

    page = report(*paths(run("a", 50_000), run("b", 90_000)), "--by", "gpu")
    assert page.inner_text("#kernels h2") == "All GPUs"
    assert not re.search("kernel", page.inner_text("#kernels"), re.IGNORECASE)


def test_a_dark_phone_needs_no_script_either(report):
    page = report(*three_kernels(), color_scheme="dark", **PHONE, **NO_SCRIPTS)
    assert page.evaluate("getComputedStyle(document.documentElement).colorScheme") == "dark"
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    assert page.locator(".waterfall rect").first.bounding_box()["width"] > 300


def test_print_does_not_cut_the_waterfall(report):
    sheet = 700  # pixels of A4, within its margins
    name = "a_kernel_with_a_name_that_is_as_long_as_they_get"
    runs = runs_of({name: (100_000, 150_000), "copy": (90_000, 20_000)})
    page = report(*runs, viewport={"width": sheet, "height": 1000})
    page.emulate_media(media="print")
    for part in page.locator(".waterfall :is(td, rect)").all():
        box = part.bounding_box()
        assert box["x"] >= 0 and box["x"] + box["width"] <= sheet + 0.5
    assert page.locator(".waterfall rect").first.bounding_box()["width"] > 100


def test_a_timeline_is_drawn_without_scripts(report):
    programs = traces.training(4), traces.training(4, load=90)
    runs = [traces.pytorch(f"{name}.json", x) for name, x in zip("ab", programs, strict=True)]
    page = report(*paths(*runs), **NO_SCRIPTS)
    split = page.locator(".lanes", has_text="Parts of a step")
    idle = [x.bounding_box()["width"] for x in split.locator("rect", has_text="idle").all()]
    compute = split.locator("rect", has_text="compute").first.bounding_box()["width"]
    assert [4.4 * width / compute for width in idle] == pytest.approx([2.2, 0.29], abs=0.01)
    assert "data loader" in page.locator(".lanes", has_text="A typical step").inner_text()


def test_a_finding_on_one_gpu_leads_to_that_gpu_s_figures(report, without_plotly):
    def run(name, last):
        times = [200_000] * 7 + [last]
        step = [launch("gemm", time, GPU_ID=gpu) for gpu, time in enumerate(times)]
        return workload(name, *step * 6, launch("copy"))

    page = report(*paths(run("a", 200_000), run("b", 280_000)), command="check", code=1)
    page.locator("#gate p", has_text="on GPU 7: 200 us -> 280 us").get_by_role("link").click()
    opened(page, "gemm")
    assert "+40.0%" in page.locator("#findings tr", has_text="on GPU 7").inner_text()
