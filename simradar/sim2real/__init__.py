"""Measuring and closing the gap between simulated and real recordings."""
