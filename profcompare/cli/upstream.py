"""The rest of the flags of `omniperf analyze` and `rocprof-compute analyze`."""

from typing import ClassVar

from profcompare.cli.options import Command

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
