"""What happens to a task's files: their history in git, a worktree for each worker, and the protected files."""
