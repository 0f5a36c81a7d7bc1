"""A checker for agent protocols."""
