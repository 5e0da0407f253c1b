"""A live board: its ports, its console, its stream of packets, and recording from it."""
