"""A model in floats: its moves, policies and values, with their derivatives."""
