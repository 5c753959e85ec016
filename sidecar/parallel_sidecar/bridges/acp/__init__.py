"""The client's side of the Agent Client Protocol. Its library is slow to load, so this is imported late."""
