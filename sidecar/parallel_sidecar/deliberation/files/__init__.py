"""Reading a deck, which another tool may have written, and composing its files. Nothing here writes."""
