"""The docs show what the commands really print. `pytest --update-goldens` rewrites it.

In a ```console block, each `$ profcompare ...` is run from the repository's root, and what
follows it is its output. It can continue after a backslash, and end in `| head -N`. The commands
of a page run in order, so one can read what another wrote. Other `$` lines are left as they are.
"""

import re
from pathlib import Path

import pytest
from goldens import expect, transcript
from support import ROOT, cli

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"(?<=^```console\n).*?(?=^```$)", re.DOTALL | re.MULTILINE)
EXAMPLE = re.compile(
    r"^\$ (?P<command>profcompare(?:.*\\\n)*.*)\n(?P<output>(?:(?!\$ ).*\n)*)", re.MULTILINE
)


def with_fresh_output(example):
    command, _, most_lines = example["command"].replace("\\\n", " ").partition("| head -")
    lines = transcript(command).splitlines(keepends=True)
    shown = lines[: int(most_lines)] if most_lines else lines
    return f"$ {example['command']}\n{''.join(shown)}"


def refreshed(page):
    return BLOCK.sub(lambda block: EXAMPLE.sub(with_fresh_output, block[0]), page)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_page_shows_what_its_commands_print(page, update_goldens):
    for folder in ("sample", "tests", "configs"):  # linked, so that -o writes outside the checkout
        Path(folder).symlink_to(ROOT / folder)
    expect(page, refreshed(page.read_text(encoding="utf-8")), update_goldens)


def test_only_the_output_of_our_commands_is_replaced():
    page = "```console\n$ cat a\nkept\n$ profcompare \\\n  -h | head -1\n{}$ ls\nkept\n```\nkept\n"
    usage = "Usage: profcompare [OPTIONS] COMMAND [ARGS]...\n"
    assert refreshed(page.format("stale\n\nlines\n")) == page.format(usage)


def test_the_metric_reference_is_fresh(update_goldens):
    expect(ROOT / "docs/metric-reference.md", cli("explain", "--reference").stdout, update_goldens)


def test_the_command_reference_has_every_command():
    page = (ROOT / "docs/commands.md").read_text(encoding="utf-8")
    commands = re.findall(r"^  (\w+)", cli("--help").stdout.partition("Commands:")[2], re.MULTILINE)
    assert sorted(re.findall(r"\$ profcompare (\w+) --help", page)) == sorted(commands)
