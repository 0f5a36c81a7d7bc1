"""Reporters know the report alone."""
