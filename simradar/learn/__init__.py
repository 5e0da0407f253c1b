"""Windows, splits, networks, the one trainer, and scores."""
