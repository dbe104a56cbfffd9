from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import as_json, cli, paths, refusal
from synthetic import trace, traced

import profcompare
from profcompare.pipeline import globs, inputs


def runs(*names):
    for name in names:
        trace(name, traced())


def sides(*given):
    return [(run["label"], run["repeats"]) for run in as_json("analyze", *paths(*given))["runs"]]


def test_labelled_matches_are_repeats():
    runs("r/main-1.csv", "r/main-2.csv", "r/main-3.csv", "r/pr-1.csv", "r/pr-2.csv")
    assert sides("base=r/main-*", "fix/tiles=r/pr-?.csv") == [("base", 3), ("fix/tiles", 2)]


def test_unlabelled_matches_are_sides_in_natural_order():
    order = ["run", "run1.2", "run1.2.1", "run1.10", "Run2", "run10"]
    runs(*(f"r/{name}.csv" for name in reversed(order)))
    assert sides("r/*.csv") == [(name, 1) for name in order]


def test_the_library_takes_the_same_globs():
    runs("r/a1.csv", "r/a2.csv", "r/b1.csv")
    assert profcompare.compare(Path("r") / "*.csv").labels == ["a1", "a2", "b1"]
    assert profcompare.compare(["r/a*"], "r/b*").labels == ["a1", "b1"]
    assert profcompare.check("base=r/a*", "r/b*").passed


def test_a_choice_for_each_p_holds_for_all_its_matches():
    for name in ("a1", "a2", "b1", "b2", "b3"):
        trace(f"{name}.csv", traced("old"), traced("new"))
    result = profcompare.compare("a=a*", "b=b*", kernels=[["old"], ["new"]])
    assert list(zip(result.kernels.pair, result.kernels.kernel, strict=True)) == [("old", "new")]


def test_a_snapshots_own_selection_holds_for_all_the_matches():
    for name in ("a", "b1", "b2"):
        trace(f"{name}.csv", traced(), traced())
    cli("snapshot", "-p", "a.csv", "-d", "1", "-o", "a.json")
    result = as_json("analyze", "-p", "a.json", "-p", "b=b*")
    assert [run["dispatches"] for run in result["runs"]] == [1, 1]


def test_a_path_that_exists_is_never_a_glob():
    runs("a[1].csv", "a1.csv", "job[3]/x1.csv", "job[3]/x2.csv", "job3/x9.csv")
    assert sides("a[1].csv") == [("a[1]", 1)]
    assert sides("job[3]/x*") == [("x1", 1), ("x2", 1)]


def test_labels_and_globs_can_both_hold_an_equals_sign():
    runs("r/bs=8.csv", "r/bs=16.csv", "bs=1.csv", "bs=2.csv")
    assert sides("r/bs=*") == [("bs=8", 1), ("bs=16", 1)]
    assert sides("bs=*") == [("bs=1", 1), ("bs=2", 1)]
    assert sides("bs=any=r/bs=*") == [("bs=any", 2)]


def test_the_home_folder_and_any_depth(monkeypatch):
    monkeypatch.setenv("HOME", str(Path("home").absolute()))
    runs("home/a/k.csv", "home/b/c/k.csv")
    assert sides("x=~/**/k.csv") == [("x", 2)]


@pytest.mark.parametrize(
    ("given", "named"), [("r/x*", "r/x*"), ("base=r/x*", "r/x*"), ("r/x=*", "r/x=*")]
)
def test_no_match_is_an_error(given, named):
    runs("r/a.csv", "b.csv")
    assert f"Error: {named}: no such file or folder, and nothing matches" in refusal(
        "analyze", "-p", given
    )


def test_thousands_of_matches_get_their_own_short_labels():
    for number in range(2000):
        Path(f"runs/{number}/out").mkdir(parents=True)
    assert [one.label for one in inputs.resolve(["runs/*/out"])] == list(map(str, range(2000)))


@given(st.lists(st.integers(0, 10**12), unique=True), st.text("ab-_.", max_size=3))
def test_natural_order_is_that_of_the_numbers(numbers, word):
    names = [f"{word}{number}{word}" for number in numbers]
    assert sorted(names, key=globs.natural_key) == [f"{word}{n}{word}" for n in sorted(numbers)]
