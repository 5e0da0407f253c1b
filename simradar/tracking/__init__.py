"""Points to people: background, tracks and gait measures."""
