"""The episodes of a batch are numbered in one row: rollout i of prompt m is episode m N + i."""

from typing import NamedTuple


class Grouping(NamedTuple):
    size: int = 1
    """N."""
    shared_start: bool = True

    @property
    def sharing(self) -> int:
        """How many consecutive episodes have one start."""
        return self.size if self.shared_start else 1

    def start_of(self, episode: int) -> int:
        """The first episode that has its start."""
        return episode - episode % self.sharing
