"""Rewrites a step's syntax trees, before any symbol is given a meaning."""
