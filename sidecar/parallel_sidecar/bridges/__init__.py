"""Other makers' agents on the team: through ACP, through MCP, or as plain commands."""
