"""Moved: import these from profcompare.readers.discovery."""

from profcompare.readers.discovery import several_runs

__all__ = ["several_runs"]
