import Symbpg.Rules.Episodes
/-! How a mean depends on its policy: the score function, change of measure, and stopped gradients. -/
namespace Symbpg
open Lean.Grind Std
variable {K : Type} [Smooth K] {M : Model K} {π μ : Policy M} {lo hi t k : Int} {ω : Episode M} {X : Episode M → K}
  {x : M.State} {u : M.Action}

/-- Stage `n` draws no action before `(n + 1) / 2`, and changes no earlier state. -/
theorem earlier_steps {n i : Int} {v w : Episode M} (h : Agree (fun q => q ≤ 2 * (n + 1) - 2 ∨ 2 * (n + 1) < q) v w)
    (g : i ≤ (n - 1) / 2) : v.s i = w.s i ∧ v.a i = w.a i := ⟨h.s i (by omega), h.a i (by omega)⟩

theorem score_function (_ : -1 ≤ lo) : ∇(redraw π lo hi ω X) =
    redraw π lo hi ω fun w => ∇(X w) + X w * ∑ t ∈ (lo + 1) / 2 … (hi - 1) / 2, score π w t := by
  induction hi using upward lo generalizing X with
  | base n g => simp only [redraw_nil g]; rw [sum_empty (by omega)]; grind
  | step n g ih =>
    rw [redraw_succ g, redraw_succ g, ih]; refine inside _ fun w => ?_
    generalize total_score : (∑ t ∈ (lo + 1) / 2 … (n - 1) / 2, score π w t) = S
    have past v (h : Agree (fun q => q ≤ 2 * (n + 1) - 2 ∨ 2 * (n + 1) < q) v w) : ∑ t ∈ (lo + 1) / 2 … (n - 1) / 2,
      score π v t = S :=
      total_score ▸ sum_congr fun i m => by simp only [score, earlier_steps h m.2]
    by_cases acts : n % 2 = 0
    · rw [stage_held (X := fun w => ∇(X w) + _) (Y :=
      fun v => ∇(X v) + X v * (S + score π v ((n + 1) / 2))) fun v h => by
        rw [show (n + 1 - 1) / 2 = (n - 1) / 2 + 1 by omega, sum_succ (by omega), past v h,
          show (n - 1) / 2 + 1 = (n + 1) / 2 by omega]]
      simp only [stage, show n + 1 ≠ 0 by omega, show (n + 1) % 2 = 1 by omega, if_true, if_false, grad_total,
        ← Linear.mul_right total, ← Linear.add (L := total), grad_mul, score, set, grad_log policy_pos]
      refine inside _ fun u => ?_
      have := mul_inv (nonzero_of_pos (policy_pos (π := π) (u := u) (x := w.s ((n + 1) / 2)))); grind
    · rw [stage_held (X := fun w => ∇(X w) + _) (Y := fun v => ∇(X v) + X v * S) fun v h => by
        rw [show (n + 1 - 1) / 2 = (n - 1) / 2 by omega, past v h]]
      simp only [stage, show (n + 1) % 2 ≠ 1 by omega, if_false]
      split <;> simp only [grad_total, ← Linear.mul_right total, ← Linear.add (L := total), grad_mul,
        grad_const (x := M.start _), grad_const (x := M.p _ _ _)] <;> apply inside <;> grind

abbrev ratio (π μ : Policy M) (ω : Episode M) (t : Int) : K := π (ω.a t) (ω.s t) * (μ (ω.a t) (ω.s t))⁻¹
theorem all_ratios (_ : -1 ≤ lo) :
    redraw μ lo hi ω (fun w => (∏ t ∈ (lo + 1) / 2 … (hi - 1) / 2, ratio π μ w t) * X w) = redraw π lo hi ω X := by
  induction hi using upward lo generalizing X with
  | base n g => simp only [redraw_nil g]; rw [prod_empty (by omega)]; grind
  | step n g ih =>
    rw [redraw_succ g, redraw_succ g, ← ih]; refine inside _ fun w => ?_
    generalize weight : (∏ t ∈ (lo + 1) / 2 … (n - 1) / 2, ratio π μ w t) = S
    have past v (h : Agree (fun q => q ≤ 2 * (n + 1) - 2 ∨ 2 * (n + 1) < q) v w) : ∏ t ∈ (lo + 1) / 2 … (n - 1) / 2,
      ratio π μ v t = S :=
      weight ▸ prod_congr fun i m => by simp only [ratio, earlier_steps h m.2]
    by_cases acts : n % 2 = 0
    · rw [stage_held (Y := fun v => S * ratio π μ v ((n + 1) / 2) * X v) fun v h => by
        rw [show (n + 1 - 1) / 2 = (n - 1) / 2 + 1 by omega, prod_succ (by omega), past v h,
          show (n - 1) / 2 + 1 = (n + 1) / 2 by omega]]
      simp only [stage, show n + 1 ≠ 0 by omega, show (n + 1) % 2 = 1 by omega, if_true, if_false,
        ← Linear.smul (L := total), ratio, set]
      refine inside _ fun u => ?_
      have := mul_inv (nonzero_of_pos (policy_pos (π := μ) (u := u) (x := w.s ((n + 1) / 2)))); grind
    · rw [stage_held (Y := fun v => S * X v) fun v h => by rw [show (n + 1 - 1) / 2 = (n - 1) / 2 by omega, past v h],
        Linear.smul (L := stage _ _ _)]
      simp only [stage, show (n + 1) % 2 ≠ 1 by omega, if_false]
theorem change_of_measure (π : Policy M) {first : Int} {ρ : Episode M → Int → K}
    (h : -1 ≤ lo ∧ first = (lo + 1) / 2 ∧ lo ≤ 2 * k + 2 ∧ 2 * k + 2 ≤ hi) (known : Known (2 * k + 2) X)
    (ratios : ∀ w t, ρ w t = ratio π μ w t) :
    redraw μ lo hi ω (fun w => prod first k (ρ w) * X w) = redraw π lo hi ω X := by
  rw [funext fun w => funext (ratios w), later_stages_sum_out (π := π) (2 * k + 2) h.2.2 known,
    ← all_ratios (π := π) (μ := μ) h.1,
    show (2 * k + 2 - 1) / 2 = k by omega, ← h.2.1]
  refine later_stages_sum_out _ h.2.2 fun w v g => mul_congr (prod_congr fun i _ => ?_) (known w v g)
  simp only [ratio, g.s i (by omega), g.a i (by omega)]

/-- The ratios of the steps after all that is read have mean 1. -/
theorem later_ratios (π : Policy M) (t : Int) {first : Int} {ρ : Episode M → Int → K}
    (h : 0 ≤ t ∧ lo ≤ 2 * t ∧ first ≤ t ∧ t ≤ k + 1 ∧ 2 * k + 2 ≤ hi) (known : Known (2 * t) X) (ratios : ∀ w t,
      ρ w t = ratio π μ w t) :
    redraw μ lo hi ω (fun w => prod first k (ρ w) * X w) = redraw μ lo hi ω fun w =>
      prod first (t - 1) (ρ w) * X w := by
  have past : Known (2 * t) fun w => prod first (t - 1) (ρ w) * X w := fun w v g =>
    mul_congr (prod_congr fun i _ => by simp only [ratios, ratio, g.s i (by omega), g.a i (by omega)]) (known w v g)
  rw [later_stages_sum_out (2 * t) (by omega) past, ← compose (m := 2 * t) (by omega)]
  refine inside _ fun w => ?_
  rw [inside (redraw μ (2 * t) hi w) (g := fun v => prod first (t - 1) (ρ v) * X v * (prod t k (ρ v) * 1)) fun v => by
    rw [← prod_join (a := t - 1) (b := t) (by omega)]; grind,
    known_factor fun v v' g => past v v' (g.mono (by omega)), change_of_measure π (by omega) (fun _ _ _ => rfl) ratios,
      redraw_const]
  grind

/-- The policy with its gradient stopped. -/
def Policy.frozen (π : Policy M) : Policy M where
  pr u x := sg (π u x)
  law x := ⟨fun _ => sg_pos policy_pos, by rw [← sg_total, (π.law x).2, sg_one]⟩
  uniform u x h := by rw [π.uniform u x h, sg_const]
theorem frozen_apply : π.frozen u x = sg (π u x) := rfl
theorem Policy.ext (h : ∀ u x, μ u x = π u x) : μ = π := by
  cases μ; cases π; congr; funext u x; exact h u x
theorem eq_frozen (h : ∀ u x, μ u x = sg (π u x)) : μ = π.frozen := Policy.ext h
instance : Const (π.frozen u x) := inferInstanceAs (Const (sg _))
theorem frozen_const [∀ u x, Const (μ u x)] : μ.frozen = μ := Policy.ext fun _ _ => sg_const
theorem sg_redraw : sg (redraw π lo hi ω X) = redraw π.frozen lo hi ω fun w => sg (X w) := by
  induction hi using upward lo generalizing X with
  | base n g => simp only [redraw_nil g]
  | step n g ih =>
    rw [redraw_succ g, redraw_succ g, ih]; refine inside _ fun w => ?_
    simp only [stage]; (repeat' split) <;>
      simp only [sg_total, sg_mul, frozen_apply, sg_const (x := M.start _), sg_const (x := M.p _ _ _)]
instance [∀ u x, Const (μ u x)] [∀ w, Const (X w)] : Const (redraw μ lo hi ω X) :=
  ⟨by rw [sg_redraw, frozen_const]; exact inside _ fun _ => sg_const⟩
instance : Const (G ω t) := by unfold G; infer_instance
theorem sg_V : sg (V π t x) = V π.frozen t x := sg_redraw.trans (inside _ fun _ => sg_const)
theorem sg_Q : sg (Q π t x u) = Q π.frozen t x u := sg_redraw.trans (inside _ fun _ => sg_const)
instance [∀ u x, Const (μ u x)] : Const (V μ t x) := ⟨by rw [sg_V, frozen_const]⟩
instance [∀ u x, Const (μ u x)] : Const (Q μ t x u) := ⟨by rw [sg_Q, frozen_const]⟩
end Symbpg
