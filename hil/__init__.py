"""Check models and the simulator against a live board."""
