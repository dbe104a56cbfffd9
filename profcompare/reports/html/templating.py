"""The templates that every page is made from."""

import jinja2

from profcompare.reports.blocks import Table
from profcompare.support.text import printable


def templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("profcompare.reports.html", "templates"),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
    )
    environment.filters["printable"] = printable
    environment.tests["table"] = lambda block: isinstance(block, Table)
    return environment


def asset(name: str) -> str:
    environment = templates()
    assert environment.loader
    return environment.loader.get_source(environment, name)[0]
