"""From the notation to terms. It checks each part's sort, and works out the range of each free index.

`lower_claim(E(r[t + 1]), 0)` has the left side `Expect(Reward(t + 1))`. Its scope has 0 ≤ t and t + 1 ≤ T - 1, since
the last reward is r[T - 1]. `claims` does the whole, and `translator` sends each kind of expression to its module.
"""

from symbpg.terms.lowering.claims import lower_claim, lower_expression, lower_together, statement
from symbpg.terms.lowering.translator import Translator
from symbpg.terms.lowering.where import where_items

__all__ = ["Translator", "lower_claim", "lower_expression", "lower_together", "statement", "where_items"]
