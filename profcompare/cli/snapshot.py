from pathlib import Path
from typing import Any

import click

from profcompare.cli import options, output
from profcompare.cli.parsing import Command


@click.command("snapshot", cls=Command)
@options.runs
@click.option(
    "-o",
    "--output",
    "file",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="Write there, not to stdout.",
)
@click.option("--all", "everything", is_flag=True, help="Keep every metric of Nsight Compute.")
@options.work
def command(**given: Any) -> None:
    """Save a small baseline to commit, which any -p accepts."""
    request = options.request(given)
    if len(request.inputs) > 1:
        raise click.UsageError("A snapshot holds one run. For repeats, make one of each.")
    output.protect_inputs([given["file"]], request)

    from profcompare.pipeline.snapshots import snapshot_of
    from profcompare.summary.snapshot.file import as_text

    text = as_text(snapshot_of(request, given["everything"]))
    output.deliver([output.Target("json", given["file"])], lambda form, style: [text], given)
