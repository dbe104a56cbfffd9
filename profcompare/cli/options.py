"""Options that several commands share, and Omniperf's way of giving several values to one."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

import click
from click.shell_completion import CompletionItem

if TYPE_CHECKING:
    from profcompare.pipeline.steps import Request

Decorator = Callable[[Any], Any]

_JOINT = "\0"  # which no argument can hold


class Words(click.types.StringParamType):
    """The values that follow one flag."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        return tuple(value.split(_JOINT)) if isinstance(value, str) else value

    def shell_complete(
        self, ctx: click.Context, param: click.Parameter, incomplete: str
    ) -> list[CompletionItem]:
        if param.name == "paths":
            return [CompletionItem(incomplete, type="file")]
        return complete_metric(ctx, param, incomplete, True) if param.name == "blocks" else []


def complete_metric(
    ctx: click.Context, param: click.Parameter, incomplete: str, panels: bool = False
) -> list[CompletionItem]:
    from profcompare.support.config import metric_entries, shipped

    names = [
        alias for panel in shipped("panels.yaml").values() for alias in panel["aliases"]
    ] * panels
    return [
        CompletionItem(name) for name in (*names, *metric_entries()) if name.startswith(incomplete)
    ]


class Command(click.Command):
    """Takes `-b 2 7.1`, other spellings of its flags, and says what to use for those it lacks."""

    spellings: ClassVar[dict[str, str]] = {}
    refused: ClassVar[dict[str, str]] = {}

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        options = {flag: p for p in self.params if isinstance(p, click.Option) for flag in p.opts}
        joined: list[str] = []
        waiting = gathering = False
        for arg in args:
            flag, equals, value = arg.partition("=") if arg.startswith("--") else (arg, "", "")
            flag = self.spellings.get(flag, flag)
            is_flag = arg.startswith("-") and not arg[1:2].isdigit()
            if waiting and flag not in options:
                joined.append(arg)
                waiting = False
            elif gathering and not is_flag:
                joined[-1] += _JOINT + arg
            else:
                if flag in self.refused and not ctx.resilient_parsing:
                    raise click.UsageError(
                        f"{flag} is not an option here: {self.refused[flag]}.", ctx
                    )
                option = options.get(flag)
                gathering = bool(option and isinstance(option.type, Words))
                waiting = bool(
                    option
                    and not option.is_flag
                    and not equals
                    and option.nargs == 1
                    and (gathering or option.multiple)
                )
                joined.append(flag + equals + value)
        return super().parse_args(ctx, joined)


def several(*names: str, **settings: Any) -> Decorator:
    return click.option(*names, type=Words(), multiple=True, **settings)


def combined(*decorators: Decorator) -> Decorator:
    def apply(function: Any) -> Any:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return apply


runs = combined(
    several(
        "-p",
        "--path",
        "paths",
        metavar="[LABEL=]PATH",
        help="A workload, folder, file or snapshot. The first is the baseline. "
        "Paths with one label are repeats.",
    ),
    several(
        "-k",
        "--kernel",
        "kernels",
        metavar="KERNEL...",
        help="Kernels, by name, glob, or index in --list-stats. Give it once, or once per -p.",
    ),
    several(
        "-d",
        "--dispatch",
        "dispatch",
        metavar="ID...",
        help="Dispatch ids or ranges, such as 3 5:9 '>20'.",
    ),
    several("--gpu-id", "gpu", metavar="ID...", help="Only these GPUs."),
    several("--rank", "rank", metavar="RANK...", help="Only these ranks."),
    click.option(
        "--specs-correction",
        "specs",
        multiple=True,
        metavar="NAME:VALUE,...",
        help="Override hardware facts, such as num_xcd:8.",
    ),
)
normal_unit = click.option(
    "-n",
    "--normal-unit",
    type=click.Choice(["per_kernel", "per_wave", "per_cycle", "per_second"]),
    default="per_kernel",
    metavar="UNIT",
    help="Divide counts: per_kernel (default), per_wave, per_cycle or per_second.",
)
own_metrics = click.option(
    "--metrics",
    "metric_files",
    multiple=True,
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="Your own metrics, in YAML.",
)
pairs = click.option(
    "--pair",
    "pairs",
    multiple=True,
    metavar="OLD=NEW",
    help="Compare two kernels of different names.",
)
numbers = combined(
    click.option(
        "-t",
        "--time-unit",
        type=click.Choice(["s", "ms", "us", "ns"]),
        help="Show times in this unit. CSV and JSON always have ns.",
    ),
    click.option(
        "--decimal", type=click.IntRange(0, 17), metavar="N", help="Show this many decimals."
    ),
)
work = combined(
    click.option(
        "-j",
        "--jobs",
        type=click.IntRange(min=1),
        metavar="N",
        help="Read this many runs or ranks at once. Default: as many as pay off.",
    ),
    click.option("--scheduler", metavar="ADDRESS", help="Read them on this Dask cluster."),
    click.option("-q", "--quiet", is_flag=True, help="Print only results and errors."),
)


def destination(formats: Sequence[str]) -> Decorator:
    return combined(
        click.option(
            "--format",
            "form",
            type=click.Choice(formats),
            metavar="FORMAT",
            help=f"One of {', '.join(formats)}.",
        ),
        click.option(
            "-o",
            "--output",
            "files",
            multiple=True,
            type=click.Path(path_type=Path),
            metavar="FILE",
            help="Write there, in the format of the suffix. Can be repeated.",
        ),
    )


def request(given: dict[str, Any], blocks: Sequence[str] = ()) -> "Request":
    if not given["paths"]:
        raise click.UsageError("Give a run with -p PATH.")
    from profcompare.metrics.catalogue import Catalogue
    from profcompare.pipeline import inputs
    from profcompare.pipeline.steps import Request
    from profcompare.pipeline.workers import Workers

    corrections = {}
    for item in (
        item for text in given.get("specs", ()) for item in text.split(",") if item.strip()
    ):
        name, colon, value = item.replace("=", ":").partition(":")
        if not colon:
            raise click.UsageError(f"--specs-correction: expected NAME:VALUE, not '{item}'.")
        corrections[name.strip()] = value
    return Request(
        inputs.resolve([path for paths in given["paths"] for path in paths]),
        Catalogue.load(given.get("metric_files", ()), given.get("normal_unit", "per_kernel")),
        given.get("kernels", ()),
        {column: given.get(column, ()) for column in ("dispatch", "gpu", "rank")},
        given.get("pairs", ()),
        blocks,
        corrections,
        workers=Workers(given.get("jobs"), given.get("scheduler"), not given.get("quiet")),
    )
