"""What a comparison is asked, beyond its runs."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from profcompare.metrics.catalogue import Catalogue
from profcompare.model.note import Note


@dataclass(frozen=True, kw_only=True)
class Question:
    catalogue: Catalogue = field(default_factory=Catalogue)
    kernels: Sequence[Sequence[str]] = ()  # -k: no list, one for all runs, or one for each
    pairs: Sequence[str | tuple[str, str]] = ()
    ignored: Sequence[str] = ()  # a policy's patterns, across which no pair is guessed
    by: str = "kernel"
    blocks: Sequence[str] = ()
    notes: Sequence[Note] = ()

    @property
    def chooses_for_each_run(self) -> bool:
        return len(self.kernels) > 1
