"""What the tests of the HTML report share."""

from support import paths
from synthetic import launch, workload

PHONE = {"viewport": {"width": 390, "height": 800}, "is_mobile": True, "has_touch": True}


def runs_of(times):
    """From each kernel's time in each run, or None where it does not run."""
    runs = []
    for name, of_run in zip("abcdefg", zip(*times.values(), strict=True), strict=False):
        launches = [launch(kernel, t) for kernel, t in zip(times, of_run, strict=True) if t]
        runs.append(workload(name, *launches))
    return paths(*runs)


def three_kernels():
    return runs_of({"gemm": (100_000, 150_000), "copy": (90_000, 20_000), "fill": (9_000, 9_000)})


def listed(page):
    return page.locator("#kernel-table tbody tr:visible a").all_inner_texts()


def link_to(page, kernel):
    return page.locator("#kernel-table").get_by_role("link", name=kernel)


def opened(page, kernel):
    page.wait_for_selector(f"#detail-name:text-is('{kernel}')")
