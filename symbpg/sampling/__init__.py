"""Evaluates any expression of the notation on simulated episodes, with no arithmetic from the exact engine.

| Layer | Job |
|---|---|
| `cross_checking` | holds a sample to the exact value |
| `simulation`, `moments` | `sample`: chunks of episodes on every core |
| `variable` | an expression, made ready for one model |
| `evaluation/` | a term and its gradient on a batch of episodes |
| `episodes/` | simulates episodes, and lists paths |
| `model/` | a model in floats |
| `arrays` | shapes, and the limits on memory |

Each layer uses only those below it.
"""

from symbpg.sampling.cross_checking import CrossCheck, cross_check
from symbpg.sampling.simulation import Sample, sample

__all__ = ["CrossCheck", "Sample", "cross_check", "sample"]
