"""Fit a recipe to unlabelled real recordings."""
