"""The rest of the flags of `omniperf analyze` and `rocprof-compute analyze`."""

from pathlib import Path
from typing import ClassVar

from profcompare.cli.options import Given
from profcompare.cli.parsing import Command
from profcompare.support.errors import UsageError

_HTML = "write the interactive report with -o report.html"


class AnalyzeCommand(Command):
    spellings: ClassVar = {
        "--filter-kernels": "--kernel",
        "--filter-dispatch-ids": "--dispatch",
        "--filter-gpu-ids": "--gpu-id",
        "--filter-metrics": "--block",
        "--metric": "--block",
        "--max-kernel-num": "--max-stat-num",
        "--list-blocks": "--list-metrics",
        "--list-available-metrics": "--list-metrics",
    }
    refused: ClassVar = {
        **dict.fromkeys(("--gui", "--tui", "--random-port"), _HTML),
        **dict.fromkeys(("-R", "--roofline-data-type"), f"-b 4 has every data type, or {_HTML}"),
        **dict.fromkeys(("--cols", "--include-cols"), "choose columns from --format csv"),
        **dict.fromkeys(
            ("--nodes", "--list-nodes"), "give the folder of ranks to -p, and use --rank"
        ),
        **dict.fromkeys(
            ("--kernel-verbose", "--kernelVerbose"),
            "names are shortened to fit, and are whole in --format csv or json",
        ),
        **dict.fromkeys(("-s", "--specs"), "-b 1 shows a run's system, and doctor this machine"),
        **dict.fromkeys(("-v", "--version"), "use profcompare --version"),
        "-g": "use profcompare explain METRIC -p RUN",
        "--config-dir": "add your own metrics with --metrics FILE",
        "--dependency": "use profcompare doctor",
        "--report-diff": "use profcompare check, with a --policy",
        "--spatial-multiplexing": "choose GPUs with --gpu-id",
        "--pc-sampling-sorting-type": "PC samples are not read; use rocprof-compute for them",
    }


def with_our_destinations(given: Given) -> Given:
    """Turns --output-format and --output-name into the -o or --save-dfs that they stand for."""
    name = given["output_name"]
    kind = given["output_format"] or ("txt" if name else "stdout")
    if kind == "stdout":
        return given
    if kind == "db":
        raise UsageError(
            "--output-format db is not taken; use csv or json, or profcompare snapshot"
        )
    name = name or "profcompare_analysis"
    if kind == "csv":
        return given | {"save_dfs": Path(name)}
    suffix = {"markdown": ".md", "table": ".txt"}.get(kind, f".{kind}")
    return given | {"files": [*given["files"], Path(name.removesuffix(suffix) + suffix)]}
