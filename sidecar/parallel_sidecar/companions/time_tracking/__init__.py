"""Time tracking in Super Productivity, through its local REST API."""
