from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import click

from profcompare.cli import options, output
from profcompare.cli.parsing import Command
from profcompare.reports.style import Style

FORMATS = ("table", "json")


@click.command("doctor", cls=Command)
@options.several("-p", "--path", "paths", metavar="PATH", help="Examine this run, not the machine.")
@click.option("--frameworks", is_flag=True, help="Also try PyTorch and TensorFlow on the GPU.")
@options.destination(FORMATS)
def command(**given: Any) -> None:
    """Is this machine ready to profile, or is this run sound?

    It changes nothing, and exits 0 whatever it finds.
    """
    from profcompare.reports.views import checkups

    where = output.targets(given["form"], given["files"], FORMATS)
    if given["files"]:
        output.protect_inputs((target.path for target in where), options.request_if_any(given))
    found = []
    if given["frameworks"] or not given["paths"]:
        from profcompare.doctor import machine

        found.append(machine.examine(given["frameworks"]))
    if given["paths"]:
        from profcompare.doctor import run
        from profcompare.pipeline import steps

        request = options.request(given)
        for one in request.inputs:
            found.append(run.examine(steps.comparison(replace(request, inputs=[one]))))

    def render(form: str, style: Style) -> Iterator[str]:
        return checkups.as_json(found) if form == "json" else checkups.as_text(found, style)

    output.deliver(where, render, given)
