import Symbpg.Rules.Episodes
/-! Inequalities that hold in every ordered field. -/
namespace Symbpg
open Lean.Grind Std
variable {K α : Type} [Smooth K] {x y z : K} {M : Model K} {π : Policy M}

theorem le_of_gap (h : 0 ≤ y - x) : x ≤ y := by grind
theorem gap_of_le (h : x ≤ y) : 0 ≤ y - x := by grind
theorem gap_of_lt (h : x < y) : 0 ≤ y - x := by grind
theorem gap_of_eq (h : x = y) : 0 ≤ y - x := by subst h; grind
theorem gap_of_eq_rev (h : x = y) : 0 ≤ x - y := gap_of_eq h.symm
theorem nonneg_of_eq (h : x = y) (g : 0 ≤ y) : 0 ≤ x := h ▸ g
theorem nonneg_of_scaled (d : K) (h : 0 < d) (g : 0 ≤ d * x) : 0 ≤ x := by
  have := mul_nonneg (nonneg_of_pos (inv_pos h)) g
  rwa [show d⁻¹ * (d * x) = x by have := mul_inv (nonzero_of_pos h); grind] at this
theorem max_cases (P : K → Prop) (x y : K) (right : 0 ≤ y - x → P y) (left : 0 ≤ x - y → P x) : P (max x y) := by
  rw [max_def]; split; exact right (by grind); exact left (by grind)
theorem min_cases (P : K → Prop) (x y : K) (right : 0 ≤ x - y → P y) (left : 0 ≤ y - x → P x) : P (min x y) := by
  rw [min_def]; split; exact left (by grind); exact right (by grind)
theorem abs_le (h : x ≤ y) (g : -x ≤ y) : abs x ≤ y := by rw [abs, max_def]; split <;> assumption
theorem holds_le_one {p : Prop} : (holds p : K) ≤ 1 := by unfold holds; split <;> grind
theorem policy_le_one {u x} : π u x ≤ 1 := by
  have := total_le (F := fun v => holds (u = v) * π v x) (H := fun v => π v x) fun v => by
    unfold holds; split <;> simp [Semiring.one_mul, Semiring.zero_mul, nonneg_of_pos policy_pos]
  rwa [total_point, policy_sums] at this
theorem pow_le_one {n : Int} (g : 0 ≤ n) (low : 0 ≤ x) (high : x ≤ 1) : x ^ n ≤ 1 := by
  induction n using upward 0 with
  | base n _ => rw [show n = 0 by omega, pow_zero]; grind
  | step n h ih =>
    have := mul_le_mul_left low (ih h)
    rw [mul_pow_self h, Semiring.mul_one] at this; grind
theorem mean_nonneg {lo hi ω} {X : Episode M → K} (start : -1 ≤ lo) (h : PossibleUpTo lo ω)
    (body : ∀ w, PossibleUpTo hi w → 0 ≤ X w) :
    0 ≤ redraw π lo hi ω X := by
  have := redraw_le (π := π) (X := fun _ => 0) start h body
  rwa [redraw_const] at this

theorem discriminant {a b c : K} (h : ∀ s t, 0 ≤ s * s * a + 2 * s * t * b + t * t * c) : b * b ≤ a * c := by
  have at_ (s t : K) {r : K} (e : r = s * s * sg a + 2 * s * t * sg b + t * t * sg c) [Const s] [Const t] : 0 ≤ r := by
    simpa only [e, sg_add, sg_mul, sg_const (x := s), sg_const (x := t),
      sg_const (x := (2 : K))] using sg_nonneg (h s t)
  rw [← sg_le_iff, sg_mul, sg_mul]; apply le_of_gap
  rcases zero_or_pos (at_ 1 0 (r := sg a) (by grind)) with flat | curved
  · rcases zero_or_pos (mul_self_nonneg (x := sg b)) with zero | pos
    · exact nonneg_of_eq (y := 0) (by grind) (by grind)
    · have := at_ (-(sg c + 1) * sg b) (sg b * sg b) (r := sg b * sg b * (sg b * sg b) * -(sg c + 2)) (by grind)
      have := nonneg_of_scaled _ (mul_pos pos pos) this
      have := at_ 0 1 (r := sg c) (by grind)
      grind
  · exact nonneg_of_scaled _ curved (at_ (-sg b) (sg a) (by grind))
theorem cauchy_schwarz (L : (α → K) → K) [Linear L] (f g : α → K) (nonneg : ∀ X : α → K, (∀ a, 0 ≤ X a) → 0 ≤ L X) :
    L (fun a => f a * g a) * L (fun a => f a * g a) ≤ L (fun a => f a * f a) * L fun a => g a * g a :=
  discriminant fun s t => by
    simp only [← Linear.smul (L := L), ← Linear.add (L := L)]
    exact nonneg _ fun a => nonneg_of_eq (by grind) (mul_self_nonneg (x := s * f a + t * g a))
end Symbpg
