"""The guardian: three layers that keep a task, and each other, alive."""
