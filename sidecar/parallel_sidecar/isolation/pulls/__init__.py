"""Pull requests for worktree tasks, through the user's own `gh`."""
