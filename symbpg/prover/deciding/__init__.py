"""Deciding one statement: what its proof knows at the start, and the order in which the methods are tried."""
