"""Where people go: the floor, routes across it, and how they steer along them."""
