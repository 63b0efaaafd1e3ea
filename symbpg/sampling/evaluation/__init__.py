"""The value of a term, and its gradient, on a batch of episodes."""
