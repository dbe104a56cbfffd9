"""Moved: import these from profcompare.model.system."""

from profcompare.model.system import ALIASES

__all__ = ["ALIASES"]
