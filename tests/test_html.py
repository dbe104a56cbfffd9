"""The HTML report, in a real browser."""

import pytest
import traces
from browsing import link_to, listed, three_kernels
from support import DATA, SAMPLE, as_json, paths
from synthetic import launch, trace, traced, workload

from profcompare import compare

HOSTILE = [
    "</script><script>window.hacked=1</script>",
    "<img src=x onerror='window.hacked=1'> {{ 7*7 }} %{x} &amp;",
    "long<" + "a, " * 1700 + '"quoted">',
]


def test_the_table_sorts_searches_and_filters(report):
    page = report(*three_kernels())
    assert listed(page) == ["copy", "gemm", "fill"]
    page.get_by_role("button", name="Change").click()
    assert listed(page) == ["gemm", "fill", "copy"]
    page.fill("#search", "FIL")
    assert listed(page) == ["fill"]
    page.fill("#search", "")
    page.select_option("#verdict", "worse")
    assert listed(page) == ["gemm"]


def test_the_numbers_are_those_of_the_json(report):
    runs = three_kernels()
    page, found = report(*runs), as_json("analyze", *runs)["comparisons"][0]["kernels"]
    for kernel, line in zip(found, page.locator("#kernel-table tbody tr").all(), strict=True):
        values = [float(x.get_attribute("data-value")) for x in line.locator("[data-value]").all()]
        assert values[-2:] == pytest.approx([kernel["change_pct"], kernel["contribution_ns"]])


def test_a_kernel_opens_by_keyboard_and_by_its_address(report, without_plotly):
    page = report(*three_kernels())
    link_to(page, "gemm").press("Enter")
    page.wait_for_selector("#detail-name:text('gemm')")
    assert "150" in page.locator("tr[data-key='time.mean']").inner_text()
    assert not page.locator("tr[data-key='l2.hit_rate']").count()
    page.uncheck("#only-changed")
    assert "75" in page.locator("tr[data-key='l2.hit_rate']").first.inner_text()
    page.reload()
    assert "50% slower" in page.wait_for_selector("#findings p").inner_text()


def test_the_theme_switches_and_a_phone_does_not_scroll_sideways(report):
    page = report(*paths(*SAMPLE))
    page.wait_for_selector("#charts .js-plotly-plot")
    light = page.evaluate("getComputedStyle(document.body).backgroundColor")
    page.click("#theme")
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") != light
    page.set_viewport_size({"width": 390, "height": 800})
    page.wait_for_function("() => document.documentElement.scrollWidth <= 390")


def test_names_and_labels_stay_text(report):
    runs = [
        workload(x, *(launch(name, t) for name in HOSTILE)) for x, t in (("a", 10**5), ("b", 10**6))
    ]
    page = report("-p", f"<i>old={runs[0]}", "-p", f"{HOSTILE[0][:20]}={runs[1]}")
    for link in page.locator("#kernel-table a").all():
        name = link.get_attribute("title")
        link.click()
        page.wait_for_function(
            "x => document.getElementById('detail-names').textContent == x", arg=name
        )
        assert name in HOSTILE
    page.wait_for_selector("#charts .legendtext")
    assert page.evaluate("window.hacked") is None and not page.locator("img, i").count()


def test_what_was_not_collected_gives_way_to_a_line(report):
    page = report("-p", trace("t.csv", traced(), traced()))
    page.wait_for_selector("#charts .js-plotly-plot")
    roofline = page.locator("figure", has_text="Roofline")
    assert roofline.locator("p").count() == 1 and not roofline.locator("svg").count()


def test_check_puts_its_result_on_top(report):
    page = report(*three_kernels(), command="check", code=1)
    assert page.locator("main > section").first.inner_text().startswith("FAILED")


def test_three_real_runs(report, without_plotly):
    files = [DATA / f"h100/{name}.csv.gz" for name in ("sound_1", "sound_2", "faulty")]
    page = report(*paths(*files), fragment="#kernel-0")
    assert "diverge" in page.wait_for_selector("#detail:visible").inner_text()


def test_the_charts_are_plotly_figures():
    figures = compare(*SAMPLE).figures()
    assert len(figures) >= 5 and all(figure.to_json() for figure in figures.values())


def test_a_timeline_is_drawn_and_its_names_stay_text(report):
    runs = []
    for name, load in (("a.json", 4000), ("b.json", 200)):
        program = traces.training(load=load)
        for event in program.operators + program.ranges[:1]:
            event.name = HOSTILE[0]
        runs.append(traces.pytorch(name, program))
    page = report(*paths(*runs))
    page.wait_for_selector("#timeline figure:nth-child(2) rect")
    assert f"host code in {HOSTILE[0][:20]}" in page.locator("#timeline").inner_text()
    assert HOSTILE[0][:20] in page.locator("#operators").text_content()
    assert page.evaluate("window.hacked") is None and not page.locator("img, i").count()
