"""The command line: one thin module per command. Heavy imports wait until a command runs."""

import atexit
import gc
import os
from typing import Any

import click

from profcompare import __version__
from profcompare.cli import analyze, check, doctor, explain, snapshot
from profcompare.support.errors import ProfcompareError
from profcompare.support.text import printable

_INTERRUPTED = 130  # as a shell reports SIGINT
_NOT_OURS = {
    "profile": "profcompare only reads profiles; make one with rocprof-compute, rocprofv3 or ncu",
    "database": "there is no database; keep a baseline with profcompare snapshot",
}


class _Commands(click.Group):
    def resolve_command(self, ctx: click.Context, args: list[str]) -> Any:
        if args[0] in _NOT_OURS and not ctx.resilient_parsing:
            raise click.UsageError(f"{args[0]}: {_NOT_OURS[args[0]]}.")
        return super().resolve_command(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except KeyboardInterrupt:
            click.echo("Interrupted.", err=True)
            os._exit(_INTERRUPTED)  # an ordinary exit would wait for the threads that are reading
        except ProfcompareError as error:
            message = str(error)
        except OSError as error:
            message = f"{error.filename or 'output'}: {error.strerror or error}"
        except MemoryError:
            message = "out of memory; choose less with -d, --rank or fewer --jobs"
        click.echo(f"Error: {printable(message)}", err=True)
        ctx.exit(2)


@click.group(
    cls=_Commands,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(
    __version__, "--version", "-v", prog_name="profcompare", message="%(prog)s %(version)s"
)
def main() -> None:
    """Compare GPU profiler results: did it get faster, is that real, and why?

    Exit codes: 0 fine, 1 the gate failed, 2 bad usage or input, 3 the gate could not decide.
    """
    # On small runs, collecting garbage during the imports and at exit takes a tenth of the time.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)


for _module in (analyze, check, snapshot, explain, doctor):
    main.add_command(_module.command)
