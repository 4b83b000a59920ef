"""Cohorts on disk, in chunks."""
