"""Keeps the rounding of Python's floats from refuting a claim."""

from symbpg.checking.rounding.margins import Rounding, beyond_rounding

__all__ = ["Rounding", "beyond_rounding"]
