"""Commands for deliberation."""
