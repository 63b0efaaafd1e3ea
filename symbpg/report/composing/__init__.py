"""From verdicts to a `Document`: what is said, in which order, and under which numbers."""
