"""Runs to Summaries: formulas, the catalogue, hardware facts and per-kernel values."""
