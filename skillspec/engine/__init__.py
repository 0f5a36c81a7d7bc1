"""The engine: one pass over events, with no I/O and no clock."""
