"""Scores methylation profiles, and decides whether a score is good enough to call."""
