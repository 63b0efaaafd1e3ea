"""Easier statements that imply the one to be proved."""
