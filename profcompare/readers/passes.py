"""Moved: import these from profcompare.model.run."""

from profcompare.model.run import stack, take

__all__ = ["stack", "take"]
