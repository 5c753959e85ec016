"""Optional features beside the core loop. Each is loaded when it is switched on."""
