"""`skillcheck hook`: the engine follows a transcript as it grows, and tries each call before the client runs it."""
