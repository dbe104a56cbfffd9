"""Names that a profiler cut to fit a column. Different kernels can then read alike."""

from collections import defaultdict
from dataclasses import replace
from typing import Any

import numpy as np

from profcompare.model.note import Note
from profcompare.model.run import Run
from profcompare.readers.columns import kernel_column
from profcompare.support.text import plural

# An ellipsis, also as other encodings leave it.
_MARKS = ("\u2026", "..", "\ufffd", "\u00e2\u20ac\u00a6")


def is_cut(name: str) -> bool:
    return name.rstrip().endswith(_MARKS)


def rows_told_apart(run: Run, remedy: str) -> Run:
    """Each row of a summary is a kernel. Its calls, unlike its time, stay from run to run."""
    table = run.statistics
    assert table is not None
    names, cut = _numbered(list(table.kernel), list(zip(-table.calls, table.index, strict=True)))
    doubt = "Any that read alike are numbered by their calls, and may be paired wrongly"
    run = replace(run, statistics=table.assign(kernel=np.array(names, dtype=object)))
    return _noted(run, cut, f"{doubt}; {remedy}")


def launches_told_apart(run: Run, remedy: str) -> Run:
    """One kernel always has the same number of registers, so that shows most of them to differ."""
    table = run.dispatches
    if not any(map(is_cut, table.kernel.cat.categories)):
        return run
    names, cut = _numbered(table.kernel.tolist(), table.vgprs.fillna(0).tolist())
    doubt = "Any that read alike are numbered if their registers differ, and else count as one"
    run = replace(run, dispatches=table.assign(kernel=kernel_column(names)))
    return _noted(run, cut, f"{doubt}; {remedy}")


def _noted(run: Run, cut: frozenset[str], doubt: str) -> Run:
    note = Note(f"The profiler cut the names of {plural(len(cut), 'kernel')}. {doubt}.", cut)
    return replace(run, notes=(*run.notes, note)) if cut else run


def _numbered(names: list[str], traits: list[Any]) -> tuple[list[str], frozenset[str]]:
    """All the names, and those that are cut. Of these, equal ones are numbered by their trait."""
    found = defaultdict(set)
    for name, trait in zip(names, traits, strict=True):
        if is_cut(name):
            found[name].add(trait)
    numbered = {}
    for name, kinds in found.items():
        for number, trait in enumerate(sorted(kinds), 1):
            numbered[name, trait] = (
                name if len(kinds) == 1 else f"{name} ({number} of {len(kinds)})"
            )
    whole = [numbered.get(pair, pair[0]) for pair in zip(names, traits, strict=True)]
    return whole, frozenset(numbered.values())
