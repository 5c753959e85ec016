"""Tasks in git worktrees of their own, from adding one to merging and removing it."""
