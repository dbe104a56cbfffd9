from support import paths
from synthetic_nvbench import results, state


def test_the_reader_chooses_a_sweep_and_names_stay_text(report):
    def states(us):
        for kind in ("I32", "<img src=x>"):
            yield from (state(us * size, T=kind, **{"<b>N": size}) for size in (1, 2, 4))

    page = report(*paths(results("a.json", *states(10.0)), results("b.json", *states(20.0))))
    page.wait_for_selector("#sweeps .scatterlayer .point")
    assert page.locator("#sweeps .xtitle").text_content() == "<b>N"
    page.locator("#sweeps select").select_option("copy [T=<img src=x>]")
    page.wait_for_selector("#sweeps .scatterlayer .point")
    assert page.locator("#sweeps .legendtext").all_text_contents() == ["A a", "B b", "worse than A"]
