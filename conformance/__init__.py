"""The meaning of the rules as data that any implementation can run."""
