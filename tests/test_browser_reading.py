"""Moving about in the HTML report: searching, going back, and on a phone."""

from itertools import combinations

import pytest
from browsing import PHONE, link_to, listed, opened, runs_of, three_kernels
from support import SAMPLE, paths
from synthetic import launch, workload


def keys(page):
    return page.eval_on_selector_all("#metrics [data-key]", "all => all.map(x => x.dataset.key)")


def test_metrics_are_found_by_name_even_if_they_did_not_change(report, without_plotly):
    page = report(*three_kernels(), fragment="#kernel-0")
    page.wait_for_selector("#metrics tr")
    assert "l2.hit_rate" not in keys(page)
    page.fill("#metric-search", "HIT l2")
    assert "l2.hit_rate" in keys(page) and "time.mean" not in keys(page)
    page.fill("#metric-search", "nonsense")
    assert page.inner_text("#metrics").startswith("No such metric")


def test_an_added_or_removed_kernel_shows_its_own_values(report, without_plotly):
    times = {"gemm": (500_000, 500_000), "old": (70_000, None), "new": (None, 30_000)}
    page = report(*runs_of(times))
    for kernel, letter, time in (("old", "A", "70.0"), ("new", "B", "30.0")):
        link_to(page, kernel).click()
        opened(page, kernel)
        assert page.locator("#metrics tr").first.locator("th").all_inner_texts()[2:] == [letter]
        assert time in page.locator("tr[data-key='time.mean']").first.inner_text()
        assert "l2.hit_rate" in keys(page)


@pytest.mark.parametrize("reloads", [False, True])
def test_search_order_and_focus_survive_back(report, without_plotly, reloads):
    times = {f"gemm_{n:02}": (100_000, 100_000 + 5000 * n) for n in range(30)}
    page = report(*runs_of(times | {"copy": (90_000, 20_000)}))
    page.fill("#search", "gemm")
    page.get_by_role("button", name="Kernel").click()
    link_to(page, "gemm_25").focus()
    place = link_to(page, "gemm_25").bounding_box()
    page.keyboard.press("Enter")
    opened(page, "gemm_25")
    if reloads:
        page.reload()
        opened(page, "gemm_25")
    page.go_back()
    page.wait_for_selector("#kernel-table a:text('gemm_25'):focus")
    assert page.input_value("#search") == "gemm" and listed(page) == list(times)
    assert link_to(page, "gemm_25").bounding_box() == pytest.approx(place, abs=1)


def test_a_swipe_over_a_chart_scrolls_the_page(report):
    page = report(*three_kernels(), fragment="#kernel-0", **PHONE)
    chart = page.locator("#charts .nsewdrag").first
    chart.evaluate("x => x.scrollIntoView({block: 'center'})")
    box, before = chart.bounding_box(), page.evaluate("scrollY")
    x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    finger = page.context.new_cdp_session(page)
    for kind, down in (("touchStart", 0), ("touchMove", 60), ("touchMove", 150)):
        points = [{"x": x, "y": y + down}]
        finger.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
    finger.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    page.wait_for_function("before => scrollY < before - 50", arg=before, timeout=5000)


def test_wide_tables_keep_their_row_names_in_view(report, without_plotly):
    times = {"gemm": (100_000, 150_000, 200_000, 250_000), "copy": (90_000,) * 4}
    page = report(*runs_of(times), fragment="#kernel-0", **PHONE)
    for table in ("#kernel-table", "#metrics"):
        name = page.locator(f"{table} td").first
        left = name.bounding_box()["x"]
        assert page.locator(table).evaluate("x => x.parentNode.scrollLeft = 200") == 200
        assert page.locator(table).bounding_box()["x"] == left - 200
        assert name.bounding_box()["x"] == left


def test_the_labels_of_the_memory_chart_stay_apart(report):
    page = report(*paths(*SAMPLE), "-n", "per_wave")
    texts = page.locator("figure", has_text="Compute units").locator(".annotation-text")
    texts.first.wait_for(state="attached")
    boxes = texts.evaluate_all("all => all.map(x => x.getBoundingClientRect().toJSON())")
    assert any("per wave" in text for text in texts.all_text_contents())
    for a, b in combinations([box for box in boxes if box["width"]], 2):
        side_by_side = a["right"] < b["left"] or b["right"] < a["left"]
        assert side_by_side or abs(a["y"] - b["y"]) > 12


def test_a_long_panel_of_metrics_unfolds(report, without_plotly):
    counters = {f"MY_COUNTER_{number}": number for number in range(50)}
    page = report("-p", workload("a", launch(**counters)))
    more = page.wait_for_selector("#metrics button")
    before, hidden = len(keys(page)), int(more.inner_text().split()[2])
    more.click()
    assert len(keys(page)) == before + hidden
    assert {f"counter.{name}" for name in counters} <= set(keys(page))


def test_a_history_fits_a_dark_phone_without_scripts(report):
    runs = runs_of({"gemm": [100_000] * 4 + [150_000] * 3, "copy": [90_000] * 7})
    page = report(*runs, command="history", color_scheme="dark", java_script_enabled=False, **PHONE)
    assert page.evaluate("getComputedStyle(document.documentElement).colorScheme") == "dark"
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    assert "+50.0%" in page.locator(".trend", has_text="gemm").first.inner_text()
