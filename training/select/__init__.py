"""Picks probes: the nested genetic algorithm of the pan-cancer paper, and its rivals."""
