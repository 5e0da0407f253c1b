"""From recordings to a network's input."""
