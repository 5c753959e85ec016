"""Commands for tasks as a whole: worktrees, pull requests, the board, the plan and the arena."""
