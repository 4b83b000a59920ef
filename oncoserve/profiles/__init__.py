"""Reads methylation profiles, in the layouts that labs have, for serving and for training."""
