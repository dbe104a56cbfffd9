from dataclasses import dataclass


@dataclass(frozen=True)
class Note:
    """Something that weakens a result. With no kernels or keys, it concerns the whole run."""

    text: str
    kernels: frozenset[str] = frozenset()
    keys: frozenset[str] = frozenset()
