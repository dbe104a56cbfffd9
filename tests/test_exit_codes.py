"""Exit 1 means a regression, and nothing else does."""

import json
import os
import subprocess
import sys
from pathlib import Path

import click
import pytest
from click.testing import CliRunner
from support import COMMAND, SAMPLE, paths, process

from profcompare.cli import main

CHECK = ["check", *map(str, paths(*SAMPLE))]
posix = pytest.mark.skipif(os.name != "posix", reason="uses signals and pipes")


def failing_in(monkeypatch, place, error):
    def fail(*args, **settings):
        raise error

    def fail_midway(*args):
        yield "half a report"
        fail()

    monkeypatch.setattr(place, fail_midway if "formats" in place else fail)
    return CliRunner().invoke(main, [*CHECK, "-o", "r.json"], catch_exceptions=False)


@pytest.mark.parametrize(
    "place",
    [
        "profcompare.cli.parsing.Command.parse_args",
        "profcompare.readers.read",
        "profcompare.reports.formats.of_outcome",
    ],
    ids=["parsing", "reading", "rendering"],
)
@pytest.mark.parametrize(
    "error",
    [KeyError("\x1b[2J"), click.Abort(), EOFError(), SystemExit(1), SystemExit(0), BaseException()],
    ids=repr,
)
def test_a_bug_exits_2_and_says_how_to_report_it(place, error, monkeypatch):
    monkeypatch.delenv("PROFCOMPARE_TRACEBACK")
    result = failing_in(monkeypatch, place, error)
    assert (result.exit_code, result.stdout, os.listdir()) == (2, "", ["r.json"])
    assert json.loads(Path("r.json").read_text())["error"].startswith("Internal error")
    what, how = result.stderr.splitlines()
    assert what.startswith("Internal error: ") and type(error).__name__ in what
    assert "report it" in how and "PROFCOMPARE_TRACEBACK=1" in how


def test_the_traceback_comes_on_request(monkeypatch):
    monkeypatch.setenv("PROFCOMPARE_TRACEBACK", "1")
    result = failing_in(monkeypatch, "profcompare.readers.read", ZeroDivisionError())
    assert result.exit_code == 2 and result.stderr.startswith("Traceback")


def test_an_error_of_click_exits_2(monkeypatch):
    result = failing_in(monkeypatch, "profcompare.readers.read", click.FileError("x"))
    assert result.exit_code == 2 and "Could not open file 'x'" in result.stderr


@pytest.mark.parametrize("library", ["click", "pandas"], ids=["at the start", "later"])
def test_a_broken_installation_exits_2(library):
    Path(f"{library}.py").write_text("import a_lost_module")  # -m looks in this folder first
    done = process(*CHECK, text=True)
    assert done.returncode == 2
    assert "a_lost_module" in done.stderr and "install profcompare again" in done.stderr


@posix
@pytest.mark.parametrize("arguments", [["--help"], ["check", "--bad"], ["check", "-p", "absent"]])
def test_having_nowhere_to_print_is_no_regression(arguments):
    reader, writer = os.pipe()
    os.close(reader)
    assert subprocess.run([*COMMAND, *arguments], stdout=writer, stderr=writer).returncode != 1


@posix
def test_a_job_that_is_cancelled_as_it_writes_leaves_the_old_file_alone():
    program = """
import os, signal, time
from profcompare.cli import main
from profcompare.reports import formats

def cancelled(*arguments):
    yield "half a report"
    os.kill(os.getpid(), signal.SIGTERM)
    time.sleep(60)

formats.of_outcome = cancelled
main()
"""
    Path("r.json").write_text("old")
    done = subprocess.run([sys.executable, "-c", program, *CHECK, "-o", "r.json"])
    assert (done.returncode, os.listdir(), Path("r.json").read_text()) == (143, ["r.json"], "old")
