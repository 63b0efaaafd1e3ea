"""The conditions under which a step is claimed."""
