"""Using what a claim assumes, and its lemmas."""
