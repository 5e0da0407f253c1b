"""The one way to fit a network, and the folder that it is kept in."""
