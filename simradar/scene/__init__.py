"""Bodies and rooms to echo paths."""
