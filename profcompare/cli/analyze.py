from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from profcompare.cli import options, output
from profcompare.cli.upstream import AnalyzeCommand
from profcompare.support.errors import UsageError
from profcompare.support.text import nearest

if TYPE_CHECKING:
    from profcompare.diff.results import Comparison
    from profcompare.reports.style import Style

FORMATS = ("table", "csv", "json", "markdown", "html")


@click.command("analyze", cls=AnalyzeCommand)
@options.runs
@options.pairs
@options.several(
    "-b",
    "--block",
    "blocks",
    metavar="BLOCK...",
    help="Panels, tables or metrics: 2, 7.1, l2, l2.hit_rate, counter.SQ_WAVES.",
)
@click.option("--all", "everything", is_flag=True, help="Every table, not just the short view.")
@options.normal_unit
@options.own_metrics
@click.option(
    "--per-dispatch", is_flag=True, help="The selected metrics of every dispatch, as CSV."
)
@click.option("--list-stats", is_flag=True, help="List every kernel and dispatch.")
@click.option("--list-kernels", is_flag=True, help="List every kernel.")
@click.option(
    "--list-metrics",
    is_flag=False,
    flag_value="",
    metavar="[ARCH]",
    help="List the metrics, such as those of gfx942 or nvidia.",
)
@options.destination(FORMATS)
@click.option(
    "--max-stat-num", "top", type=click.IntRange(min=1), metavar="N", help="Show this many kernels."
)
@options.numbers
@options.work
@click.option("--save-dfs", type=click.Path(path_type=Path), hidden=True)
@click.option("--output-format", type=click.Choice(["stdout", "txt", "db", *FORMATS]), hidden=True)
@click.option("--output-name", hidden=True)
@click.option("-V", "--verbose", count=True, hidden=True)
def command(**given: Any) -> None:
    """Show one run, or compare several against the first."""
    if given["list_metrics"] is not None:
        return _list_metrics(given)
    listing = given["list_stats"] or given["list_kernels"]
    blocks = ["0"] if listing else [block for words in given["blocks"] for block in words]
    form, files, folder = _destinations(given)
    if given["per_dispatch"]:
        if form not in (None, "csv", "json"):
            raise UsageError(f"--per-dispatch comes as csv or json, not {form}")
        where = output.targets(form, files, ("csv", "json"), "csv")
    else:
        where = output.targets(form, files, FORMATS)
    request = options.request(given, blocks)
    output.protect_inputs((target.path for target in where), request)

    from profcompare.pipeline import steps
    from profcompare.reports import formats
    from profcompare.reports.views.full_view import stats_view

    forms = {target.form for target in where}
    one_run = len({one.label for one in request.inputs}) == 1
    extremes = (
        folder
        or forms & {"csv", "json"}
        or (one_run and (blocks or given["everything"]) and not listing)
    )
    result = steps.comparison(
        replace(request, extremes=bool(extremes) and not given["per_dispatch"])
    )

    def render(form: str, style: "Style") -> Iterator[str]:
        if given["per_dispatch"]:
            return formats.of_dispatches(result, steps.dispatch_tables(request, result), form)
        if listing and form in ("table", "markdown"):
            style = replace(style, everything=given["list_stats"])
            return formats.laid_out(stats_view(result, style), form, style)
        return formats.of_comparison(result, form, style)

    if folder:
        _save_tables(result, folder, given)
    output.deliver(where, render, given)
    if forms == {"csv"}:  # which has no place for them
        for number, note in enumerate(result.notes, 1):
            output.tell(f"[{number}] {note.text}", given)


def _destinations(given: dict[str, Any]) -> tuple[str | None, list[Path], Path | None]:
    """The format, the files, and the folder for a CSV file per table, as upstream's flags say."""
    form, files, name = given["form"], list(given["files"]), given["output_name"]
    kind = given["output_format"] or ("txt" if name else "stdout")
    if kind == "db":
        raise UsageError(
            "--output-format db is not taken; use csv or json, or profcompare snapshot"
        )
    if kind == "stdout":
        return form, files, given["save_dfs"]
    name = name or "profcompare_analysis"
    if kind == "csv":
        return form, files, Path(name)
    suffix = {"markdown": "md", "table": "txt"}.get(kind, kind)
    return form, [*files, Path(name.removesuffix(f".{suffix}") + f".{suffix}")], given["save_dfs"]


def _save_tables(result: "Comparison", folder: Path, given: dict[str, Any]) -> None:
    from profcompare.reports import formats
    from profcompare.support import files

    folder.mkdir(parents=True, exist_ok=True)
    for name, text in formats.csv_by_table(result):
        files.write(folder / name, text)
    output.tell(f"Wrote a CSV file per table to {folder}", given)


def _list_metrics(given: dict[str, Any]) -> None:
    from profcompare.metrics import hardware
    from profcompare.metrics.catalogue import Catalogue
    from profcompare.model.system import System
    from profcompare.pipeline import steps
    from profcompare.reports import formats
    from profcompare.reports.views import metric_help

    arch, known = given["list_metrics"].lower(), [*hardware.architectures(), hardware.NVIDIA]
    if arch and arch not in known:
        raise UsageError(
            f"--list-metrics: {arch} is not one of {', '.join(known)}{nearest(arch, known)}"
        )
    families = set(hardware.FAMILIES)
    if arch:
        families = {arch if arch == hardware.NVIDIA else hardware.family(System(arch=arch))}
    elif given["paths"]:
        families = {hardware.family(run.system) for run in steps.summaries(options.request(given))}
    blocks = list(metric_help.metric_list(Catalogue.load(given["metric_files"]), families))
    where = output.targets(given["form"], given["files"], ("table", "markdown"))
    output.deliver(where, lambda form, style: formats.laid_out(blocks, form, style), given)
