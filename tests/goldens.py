"""Golden files: what a command printed when somebody last read it. They show change, not truth."""

import base64
import gzip
import json
import re
import shlex

from click.testing import CliRunner

from profcompare.cli import main

REWRITE = "If the change is meant, run `pytest --update-goldens` and read the diff."
_HELP_WIDTH = 98  # what click leaves of a terminal of 100 columns
_LONG_FLOAT = re.compile(r"\d+\.\d{9,}(e[-+]?\d+)?")
_ASSET = re.compile(r'<(script|style)(?: type="text/plain" id="plotly")?>.*?</\1>', re.DOTALL)
_PACKED = re.compile(r'(<script type="text/plain"[^>]*>)([^<]*)')


def transcript(command_line):
    """What `profcompare ...` prints on both streams, and its exit code unless that is 0."""
    program, *arguments = shlex.split(command_line, comments=True)
    assert program == "profcompare"
    result = CliRunner().invoke(
        main, arguments, prog_name=program, catch_exceptions=False, terminal_width=_HELP_WIDTH
    )
    assert "Internal error" not in result.stderr, result.stderr
    text = result.stdout + result.stderr
    if text.startswith("<!doctype html>"):
        text = _PACKED.sub(_unpacked, _ASSET.sub(r"<\1>...</\1>", text)) + "\n"
        text = re.sub(r"\n\s+", "\n", text)  # the templates' own indentation
    if result.exit_code:
        text += f"[exit {result.exit_code}]\n"
    return with_nine_digits(text)


def with_nine_digits(text):
    """The last digits of a float depend on the order in which numpy adds."""
    return _LONG_FLOAT.sub(lambda found: f"{float(found[0]):.9g}", text)


def _unpacked(found):
    """A kernel's details in the HTML report, with a line for each chart."""
    details = json.loads(gzip.decompress(base64.b64decode(found[2])))
    parts = [*details.pop("charts"), *details.items()]
    return found[1] + "".join(f"\n{name}: {json.dumps(content)}" for name, content in parts)


def expect(path, text, update):
    if update:
        path.write_text(text, encoding="utf-8")
    assert text == path.read_text(encoding="utf-8"), REWRITE
