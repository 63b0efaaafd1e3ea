"""From a question to a decision: which engine is asked what, and what may be concluded from its answer."""

from symbpg.checking.deciding.dispatch import decide, is_proved

__all__ = ["decide", "is_proved"]
