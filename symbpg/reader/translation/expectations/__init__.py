"""Means, and what they draw."""
