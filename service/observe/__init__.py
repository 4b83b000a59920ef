"""Logs and metrics. Neither holds anything of a sample."""
