"""Recipes to data sets."""
