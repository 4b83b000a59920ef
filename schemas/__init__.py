"""Pydantic models: requests, answers and the bundle manifest."""
