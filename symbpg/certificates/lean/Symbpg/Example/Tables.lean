import Symbpg.Example.Series
/-!
# Models and policies from tables of rationals

Each law that `Model` and `Policy` ask for becomes a finite test of the tables, which Lean carries out.
-/
namespace Symbpg.Example
open Series

abbrev rowSum {n : Nat} (f : Fin n → Rat) : Rat := ((List.finRange n).map f).sum

theorem nth_total {n k : Nat} (f : Fin n → Series) : (total f).nth k = rowSum fun i => (f i).nth k := by
  unfold total rowSum
  induction List.finRange n with
  | nil => exact nth_const_zero
  | cons i rest ih => exact congrArg ((f i).nth k + ·) ih

theorem rowSum_zero {n : Nat} : rowSum (fun _ : Fin n => 0) = 0 := by
  unfold rowSum; induction List.finRange n <;> grind

theorem total_const {n : Nat} (f : Fin n → Rat) : (total fun i => const (f i)) = const (rowSum f) := by
  ext k; rw [nth_total]; cases k; rfl; exact rowSum_zero

/-- The fields are those of `Model`. -/
abbrev modelOf (lastState lastAction lastOutcome : Nat) (T : Int) (γ : Rat)
    (start : Fin (lastState + 1) → Rat) (p : Fin (lastState + 1) → Fin (lastAction + 1) → Fin (lastOutcome + 1) → Rat)
    (reward : Fin (lastOutcome + 1) → Rat) (next : Fin (lastOutcome + 1) → Fin (lastState + 1))
    (terminal : Fin (lastState + 1) → Bool)
    (start_law : (∀ x, 0 ≤ start x) ∧ rowSum start = 1 := by decide +kernel)
    (p_law : ∀ x u, (∀ o, 0 ≤ p x u o) ∧ rowSum (p x u) = 1 := by decide +kernel)
    (absorbing : ∀ x, terminal x → start x = 0 ∧ ∀ u o, 0 < p x u o → next o = x ∧ reward o = 0 := by decide +kernel) :
    Model Series where
  lastState; lastAction; lastOutcome; T; next; terminal
  γ := const γ
  start x := const (start x)
  p x u o := const (p x u o)
  reward o := const (reward o)
  const := ⟨⟨rfl⟩, fun _ => ⟨rfl⟩, fun _ _ _ => ⟨rfl⟩, fun _ => ⟨rfl⟩⟩
  start_law := ⟨start_law.1, (total_const start).trans (congrArg const start_law.2)⟩
  p_law x u := ⟨(p_law x u).1, (total_const (p x u)).trans (congrArg const (p_law x u).2)⟩
  absorbing x h := ⟨congrArg const (absorbing x h).1, fun u o possible =>
    ((absorbing x h).2 u o possible).imp id (congrArg const)⟩

/-- `table n x u` is the `n`-th derivative of `π u x`. Those past `order` are 0. -/
def policyOf (M : Model Series) (order : Nat) (table : Nat → M.State → M.Action → Rat)
    (positive : ∀ x u, 0 < table 0 x u := by decide +kernel)
    (law : ∀ n ≤ order, ∀ x, rowSum (table n x) = (const 1).nth n := by decide +kernel)
    (uniform : ∀ n ≤ order, ∀ x u, M.terminal x → table n x u = (const (rowSum fun _ : M.Action => 1)⁻¹).nth n := by
      decide +kernel) :
    Policy M where
  pr u x := ⟨fun n => if n ≤ order then table n x u else 0⟩
  law x := by
    refine ⟨fun u => positive x u, Series.ext (funext fun n => ?_)⟩
    rw [nth_total]
    by_cases h : n ≤ order <;> simp only [h, ↓reduceIte]
    · exact law n h x
    · obtain _ | n := n; omega; exact rowSum_zero
  uniform u x ends := by
    show _ = Series.inv (total fun _ => const 1)
    rw [total_const, inv_const]
    ext n; dsimp only; split
    · exact uniform n ‹_› x u ends
    · obtain _ | n := n; omega; rfl
end Symbpg.Example
