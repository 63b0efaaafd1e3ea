"""Times, and the parts of an episode."""
