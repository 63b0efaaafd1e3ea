import Symbpg.Rules.Conditioning
/-! Groups of rollouts: a factor that reads one rollout alone is independent of the rest. -/
namespace Symbpg
open Lean.Grind Std
variable {K : Type} [Smooth K] {M : Model K} {π : Policy M} {L : Law K (Episode M)} {N : Int}

class IsMean (L : Law K (Episode M)) : Prop extends Linear L where const : ∀ c : K, L (fun _ => c) = c
instance : IsMean (episode π) := { const _ := redraw_const }
instance {ω t} : IsMean (afterState π ω t) :=
  { toLinear := inferInstanceAs (Linear (redraw _ _ _ _)), const _ := redraw_const }

def draws (L : Law K (Episode M)) (l : List Int) (g : Int → Episode M) (X : (Int → Episode M) → K) : K :=
  l.foldr (fun i rest g => L fun ω => rest (set g i ω)) X g
theorem draws_cons {i l g} {X : (Int → Episode M) → K} : draws L (i :: l) g X = L fun ω => draws L l (set g i ω) X :=
  rfl
variable [IsMean L]
instance draws_linear (l g) : Linear (draws L l g) := by
  induction l generalizing g with
  | nil => exact ⟨fun _ _ => rfl, fun _ _ => rfl⟩
  | cons i l ih =>
    constructor <;> intros <;>
      simp only [draws_cons, (ih _).add, (ih _).smul, Linear.add (L := L), Linear.smul (L := L)]
instance : Linear (independent L N) := draws_linear _ _
theorem independent_const {c : K} : independent L N (fun _ => c) = c := by
  suffices ∀ l g, draws L l g (fun _ => c) = c from this _ _
  intro l; induction l with
  | nil => exact fun _ => rfl
  | cons i l ih => simp only [draws_cons, ih, IsMean.const, implies_true]

theorem independence (i : Int) (X : Episode M → K) {F : (Int → Episode M) → K} (h : 0 ≤ i ∧ i < N)
    (others : ∀ g g' : Int → Episode M, (∀ j, j ≠ i → g j = g' j) → F g = F g') :
    independent L N (fun g => X (g i) * F g) = L X * independent L N F := by
  have rest l (g g' : Int → Episode M) (h : ∀ j, j ≠ i → g j = g' j) : draws L l g F = draws L l g' F := by
    induction l generalizing g g' with
    | nil => exact others g g' h
    | cons k l ih => exact inside L fun ω => ih _ _ (by grind [set])
  suffices ∀ l g, draws L l g (fun g => X (g i) * F g) = (if i ∈ l then L X else X (g i)) * draws L l g F from
    (this _ _).trans (by rw [if_pos (mem_range.2 (by omega))]; rfl)
  intro l; induction l with
  | nil => exact fun _ => rfl
  | cons k l ih =>
    intro g; simp only [draws_cons, ih, List.mem_cons]
    by_cases later : i ∈ l
    · simp only [later, or_true, if_true, Linear.smul (L := L)]
    by_cases now : i = k
    · subst now
      have same ω := rest l (set g i ω) g (by grind [set])
      simp only [later, same, true_or, if_true, if_false, IsMean.const, Linear.mul_right L]
      simp [set]
    · simp only [later, now, or_self, if_false, ← Linear.smul (L := L)]
      simp [set, now]
end Symbpg
