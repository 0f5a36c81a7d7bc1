"""The outer loop: score a skill by running an agent with it, so that keep-or-revert can improve it."""
