"""Summing over an episode, a group or a batch."""
