"""From a Request to the content of a snapshot."""

from profcompare.diff.match import choice
from profcompare.metrics.essentials import worth_keeping
from profcompare.pipeline import steps
from profcompare.pipeline.request import Request
from profcompare.pipeline.selections import stored_selection
from profcompare.summary.snapshot.file import Content
from profcompare.summary.snapshot.write import content_of


def snapshot_of(request: Request, everything: bool) -> Content:
    side = steps.comparison(request).sides[0]
    summary = side.run.summary
    selection = stored_selection(request)
    selection |= {column: list(lists[0]) for column, lists in request.ids.items() if lists}
    if request.kernels:
        selection["kernel"] = [_lasting(word, list(side.indexes)) for word in request.kernels[0]]
    counters = summary.counter_names if everything else worth_keeping(summary)
    return content_of(summary, counters, selection)


def _lasting(word: str, ranking: list[str]) -> str:
    """An index would stand for another kernel in another run."""
    return ranking[int(word)] if choice.is_index(word, ranking) else word
