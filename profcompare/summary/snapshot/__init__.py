"""A Summary as a small JSON file that can be committed. docs/snapshots.md describes the format."""

from profcompare.summary.snapshot.file import is_snapshot
from profcompare.summary.snapshot.read import read_snapshot

__all__ = ["is_snapshot", "read_snapshot"]
