"""Summaries to a Comparison: pairing, verdicts, attribution and explanation."""
