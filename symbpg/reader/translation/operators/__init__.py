"""Arithmetic, sums, derivatives and named functions."""
