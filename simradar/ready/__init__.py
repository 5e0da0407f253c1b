"""The models that come with the package, and the recipes that make them."""
