"""Readers know formats, and nothing of rules."""
