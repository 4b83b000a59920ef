"""Sends results to the destinations that the operator configured, through an outbox."""
