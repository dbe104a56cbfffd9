from typing import Any

import click

from profcompare.cli import options, output
from profcompare.cli.parsing import Command, complete_metric


@click.command("explain", cls=Command)
@click.argument("metric", required=False, shell_complete=complete_metric)
@options.runs
@options.normal_unit
@options.own_metrics
@click.option("--reference", is_flag=True, help="Print every metric, as Markdown.")
def command(metric: str | None, **given: Any) -> None:
    """Say what a metric means and, with -p, how its value came about.

    METRIC is a key (l2.hit_rate), a title ('L2 Cache Hit Rate'), a number (2.1.21) or a counter.
    """
    from profcompare.metrics import selection
    from profcompare.metrics.catalogue import Catalogue
    from profcompare.pipeline import steps
    from profcompare.reports.render import terminal
    from profcompare.reports.views import metric_help, metric_working

    if given["reference"]:
        return output.show([metric_help.reference()], "markdown")
    if not metric:
        raise click.UsageError(
            "Name a metric before any -p, as in: profcompare explain l2.hit_rate"
        )
    style = output.style(given)
    found = selection.find(metric, Catalogue.load(given["metric_files"]))
    blocks = list(metric_help.definition(found))
    if given["paths"]:
        # Only a block that names them has the L2's channels read.
        request = options.request(given, [found.key] if selection.is_of_channels(found.key) else [])
        blocks += metric_working.working(steps.comparison(request), found, style)
    output.show(terminal.render(blocks, style))
