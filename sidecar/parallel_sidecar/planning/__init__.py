"""Which tasks there are and will be: the board's lanes, and the cards of KANBAN.md."""
