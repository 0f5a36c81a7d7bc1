"""Read a bibliography, and check that its references exist."""

from skillspec.citations.results import read_results

__all__ = ["read_results"]
