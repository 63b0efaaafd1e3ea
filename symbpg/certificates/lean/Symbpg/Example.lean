import Symbpg.Example.Tables
/-!
# The definitions are not empty

A theorem about every model would say nothing if the laws in `Definitions.lean` contradicted each other. Here is a model
that obeys them all. Lean computes its values from the definitions, and they are those that one finds by hand.

A coin is tossed at most twice. Heads (action 0) pays 1. Tails (action 1) pays nothing, and ends the episode.
Heads has the probability θ, which is now 1/3, and γ = 1/2. So J = θ + θ²/2.
-/
namespace Symbpg.Example

/-- State 0 is play, and state 1 the end. Each outcome has the number of its next state. -/
abbrev coin : Model Series :=
  modelOf (lastState := 1) (lastAction := 1) (lastOutcome := 1) (T := 2) (γ := 1 / 2)
    (start := fun x => if x = 0 then 1 else 0)
    (p := fun x u o => if o = (if x = 0 then u else 1) then 1 else 0)
    (reward := fun o => if o = 0 then 1 else 0) (next := id) (terminal := (· = 1))

def toss : Policy coin := policyOf coin 1 fun
  | 0, 0, 0 => 1 / 3 | 0, 0, 1 => 2 / 3 | 0, 1, _ => 1 / 2
  | 1, 0, 0 => 1 | 1, 0, 1 => -1 | _, _, _ => 0

/-- The value at the present θ. -/
def now (x : Series) : Rat := x.nth 0

example : now (J toss) = 1 / 3 + 1 / 18 := by decide +kernel
/-- 1 + θ -/
example : now ∇(J toss) = 1 + 1 / 3 := by decide +kernel
example : now ∇(∇(J toss)) = 1 := by decide +kernel
/-- Heads pays 1, and then one toss is left. -/
example : now (Q toss 0 0 0) = 1 + 1 / 2 * (1 / 3) := by decide +kernel
/-- The policy gradient theorem. -/
example : now (𝔼 ω ∼ episode toss, ∑ t ∈ 0 … 1, coin.γ ^ t * score toss ω t * G ω t) = 1 + 1 / 3 := by
  decide +kernel
/-- Without its γ^t it is false, so not everything can be proved from the definitions. -/
example : now (𝔼 ω ∼ episode toss, ∑ t ∈ 0 … 1, score toss ω t * G ω t) ≠ 1 + 1 / 3 := by decide +kernel
end Symbpg.Example
