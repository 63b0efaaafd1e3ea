"""Spares long sums the cost of asking the system for the same memory again and again."""

from functools import cache

_LARGE_BLOCK = 24 * 2**20


@cache
def keep_freed_memory() -> None:
    """Once glibc has freed a block this large, it stops handing smaller ones back to the system after each use.

    Arithmetic on arrays of a few megabytes is then up to three times as fast. The block is never touched.
    """
    bytes(_LARGE_BLOCK)
