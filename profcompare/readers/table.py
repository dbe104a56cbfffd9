"""Moved: import these from profcompare.support.text."""

from profcompare.support.text import key

__all__ = ["key"]
