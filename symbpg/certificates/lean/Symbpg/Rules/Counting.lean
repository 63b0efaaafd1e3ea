import Symbpg.Rules.Sums
/-!
Two nests of sums are equal if each term has the same weight in both.

`∑ k ∈ t … T - 1, f (k + 1)` has the term `f q` once for each `q` with `t ≤ q - 1 ≤ T - 1`. So shifting, splitting,
exchanging and telescoping sums all come down to one question about such conditions.
-/
namespace Symbpg
open Lean.Grind Std
variable {K α : Type} [Smooth K] {F : α → K} {x y : K} {P : α → Prop} {w v : α → K}

/-- `x` is a finite sum in which the term `F q` has the weight `w q`. -/
def Weighs (F : α → K) (x : K) (w : α → K) : Prop :=
  ∃ l : List (α × K), x = over l (fun (a, c) => c * F a) ∧ ∀ q, w q = over l fun (a, c) => c * holds (a = q)
/-- `x` is the sum of `F q` over the `q` that meet `P`. -/
def Covers (F : α → K) (x : K) (P : α → Prop) : Prop := Weighs F x fun q => holds (P q)

theorem Weighs.same (h : Weighs F x w) (e : ∀ q, w q = v q) : Weighs F x v := funext e ▸ h
theorem Weighs.zero (F : α → K) : Weighs F 0 fun _ => 0 := ⟨[], rfl, fun _ => rfl⟩
theorem Weighs.add (h : Weighs F x w) (g : Weighs F y v) : Weighs F (x + y) fun q => w q + v q := by
  obtain ⟨l, a, b⟩ := h; obtain ⟨l', c, d⟩ := g
  exact ⟨l ++ l', by rw [over_append, a, c], fun q => by rw [over_append, ← b, ← d]⟩
theorem Covers.scaled (c : K) (h : Covers F x P) : Weighs F (c * x) fun q => c * holds (P q) := by
  obtain ⟨l, a, b⟩ := h
  refine ⟨l.map fun (a, d) => (a, c * d), ?_, fun q => ?_⟩ <;>
    simp only [a, b, ← Linear.smul (L := over l)] <;>
      simp only [over, List.map_map, Function.comp_def, Semiring.mul_assoc]
theorem Weighs.cancels (h : Weighs F x w) (g : ∀ q, (0 + w q) * F q = 0) : x = 0 := by
  classical
  obtain ⟨l, rfl, b⟩ := h
  obtain ⟨terms, once, all⟩ : ∃ terms : List α, terms.Nodup ∧ ∀ e ∈ l, e.1 ∈ terms := by
    clear b
    induction l with
    | nil => exact ⟨[], by simp, by simp⟩
    | cons e l ih => obtain ⟨terms, _, _⟩ := ih; exact ⟨if e.1 ∈ terms then terms else e.1 :: terms, by grind, by grind⟩
  rw [over_congr (g := fun e => over terms fun q => e.2 * holds (e.1 = q) * F q) fun e m => by
    rw [over_single once e.1 (by grind [holds]), holds_true (all e m), holds_refl]; grind, over_swap (over l)]
  refine (inside _ fun q => ?_).trans (Linear.zero (over terms))
  have := g q
  rw [Linear.mul_right (over l), ← b q]; grind

theorem weight_cases {p : Prop} {c z : K} (yes : p → (x + c + y) * z = 0) (no : ¬p → (x + y) * z = 0) :
    (x + (c * holds p + y)) * z = 0 := by
  by_cases h : p
  · rw [holds_true h, ← yes h]; grind
  · rw [holds_false h, ← no h]; grind

theorem covers_term (F : α → K) (a : α) (h : ∀ q, P q ↔ q = a) : Covers F (F a) P :=
  ⟨[(a, 1)], by rw [over_cons, over_nil]; grind, fun q => by rw [over_cons, over_nil]; grind [holds]⟩
/-- `omega` cannot negate `True`. -/
theorem unit_iff (q : Unit) : (0 : Int) = 0 ↔ q = () := by simp
theorem pair_iff (e : Int) {a : α} (h : ∀ q, P q ↔ q = a) (q : Int × α) : q.1 = e ∧ P q.2 ↔ q = (e, a) := by grind
theorem covers_when {p : Prop} {f : Unit → K} (h : p → Covers F (f ()) P) : Covers F (when p f) fun q => p ∧ P q := by
  by_cases g : p
  · rw [when_true g]; simpa only [g, true_and] using h g
  · rw [when_false g]; exact (Weighs.zero F).same fun _ => (holds_false (by simp [g])).symm
theorem covers_sum {lo hi : Int} {f : Int → K} {P : Int → α → Prop} (e : α → Int)
    (h : ∀ i, Covers F (f i) (P i)) (fixed : ∀ i q, P i q → i = e q) :
    Covers F (sum lo hi f) fun q => (lo ≤ e q ∧ e q ≤ hi) ∧ P (e q) q := by
  induction hi using upward (lo - 1) with
  | base n _ => rw [sum_empty (by omega)]; exact (Weighs.zero F).same fun _ => (holds_false (by omega)).symm
  | step n g ih =>
    rw [sum_succ g]; refine (ih.add (h _)).same fun q => ?_
    have := fixed (n + 1) q; grind [holds]
end Symbpg
