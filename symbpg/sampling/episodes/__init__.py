"""Simulated episodes, and the lists of paths that inner expectations are summed over."""
