"""The benchmarks run, and their inputs are read as what they claim to be. Nothing is timed."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from support import ROOT

import profcompare

pytestmark = pytest.mark.skipif(os.name != "posix", reason="the benchmarks need a Unix")


def test_the_synthetic_inputs_have_the_sizes_asked_for(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "benchmarks")
    import profiles

    counters = {f"SQ_WAVES_LT_{number}": 1000 for number in range(24)}
    sizes = {"dispatches": 2500, "kernels": 7, "seed": 1}
    profiles.write_wide(Path("wide"), counters, **sizes)
    profiles.write_long(Path("long"), counters, **sizes)
    profiles.write_trace(Path("trace.csv"), **sizes)
    for path, columns in {"wide": 24, "long": 24, "trace.csv": 0}.items():
        run = profcompare.load(path)
        assert (run.counters.shape, run.dispatches.kernel.nunique()) == ((2500, columns), 7)
        assert run.counters.mean().tolist() == pytest.approx([1000] * columns, rel=0.01)


def test_the_speed_benchmark_runs_from_a_bare_checkout():
    command = [sys.executable, ROOT / "benchmarks/speed.py", "small", "--trials", "1"]
    text = subprocess.check_output(command, text=True)
    assert "Their counters are made up" in text
    assert re.search(r"2 x 3 dispatches: [\d.]+ s / [\d.]+ s = ", text)
