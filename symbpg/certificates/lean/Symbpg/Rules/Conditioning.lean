import Symbpg.Rules.Policies
/-! Means given an event, such as the value of one state. -/
namespace Symbpg
open Lean.Grind Std
variable {K : Type} [Smooth K] {M : Model K} {π : Policy M} {m t : Int} {ω : Episode M} {F X Y : Episode M → K}
  {C : Episode M → Prop} {x : M.State} {u : M.Action}

noncomputable def chance (π : Policy M) (C : Episode M → Prop) : K := episode π fun w => holds (C w)
/-- `given`, with no way to decide the event, so that it can be rewritten. -/
noncomputable def conditional (π : Policy M) (C : Episode M → Prop) (X : Episode M → K) : K :=
  (episode π fun w => X w * holds (C w)) * (chance π C)⁻¹
instance : Linear (episode π) := inferInstanceAs (Linear (redraw _ _ _ _))
theorem given_eq [DecidablePred C] : given π C X = conditional π C X := by
  simp only [given, conditional, chance, indicator_eq, div_eq, CommSemiring.mul_comm (holds _)]
instance : Linear (conditional π C) := by
  constructor <;> intros <;> simp only [conditional, Semiring.right_distrib, Semiring.mul_assoc,
    Linear.add (L := episode π), Linear.smul (L := episode π)]

theorem mean_pos (h : PossibleUpTo m ω) (start : -1 ≤ m) (reads : Reads (fun q => 0 ≤ q ∧ q ≤ 2 * m) X)
    (nonneg : ∀ w, 0 ≤ X w)
    (pos : 0 < X ω) : 0 < redraw π (-1) m (startingAt 0) X := by
  induction m using upward (-1) generalizing X with
  | base n g => rwa [redraw_nil g, reads _ ω (by constructor <;> omega)]
  | step n g ih =>
    rw [redraw_succ g]
    refine ih (h.mono (by omega)) g (fun w v h => stage_agree h (by omega) (by omega) fun _ _ h =>
      reads _ _ (h.mono (by omega)))
      (fun _ => stage_nonneg nonneg) ?_
    have same {w} (g : Agree (fun _ => True) w ω) : 0 < X w := reads w ω (g.mono (by simp)) ▸ pos
    simp only [stage]; repeat' split
    · refine total_pos (ω.s 0) (fun _ => mul_nonneg start_nonneg (nonneg _)) (mul_pos (h.1 (by omega)) (same ?_))
      constructor <;> grind [set]
    · refine total_pos (ω.a ((n + 1) / 2)) (fun _ =>
      mul_nonneg (nonneg_of_pos policy_pos) (nonneg _)) (mul_pos policy_pos (same ?_))
      constructor <;> grind [set]
    · obtain ⟨likely, next⟩ := h.2 ((n + 1) / 2 - 1) (by omega) (by omega)
      refine total_pos (ω.o ((n + 1) / 2 - 1)) (fun _ => mul_nonneg p_nonneg (nonneg _)) (mul_pos likely (same ?_))
      constructor <;> grind [set]
theorem chance_pos (h : PossibleUpTo m ω) (g : 0 ≤ M.T ∧ 2 * M.T ≤ m) (happens : C ω)
    (reads : Reads (fun q => 0 ≤ q ∧ q ≤ 4 * M.T) C) : 0 < chance π C :=
  mean_pos (h.mono g.2) (by omega) (fun w v g => by rw [reads w v (g.mono (by omega))]) (fun _ => holds_nonneg)
    (by rw [holds_true happens]; grind)
/-- What may happen under one policy may happen under all. -/
theorem chance_assumed {μ : Policy M} {_ : DecidablePred C} (h : 0 < 𝔼 w ∼ episode μ, 𝟙[C w]) (g : 0 ≤ M.T)
    (reads : Reads (fun q => 0 ≤ q ∧ q ≤ 4 * M.T) C) : 0 < chance π C := by
  refine Classical.byContradiction fun never => ?_
  rw [episode, redraw_congr (Y := fun _ => 0) (by omega) (possible_before_start (by omega)) fun w possible =>
    indicator_eq.trans (holds_false fun happens => never (chance_pos possible (by omega) happens reads)),
      redraw_const] at h
  grind

theorem conditional_congr (h : ∀ w, C w → X w = Y w) : conditional π C X = conditional π C Y :=
  mul_congr (inside _ fun w => by have := h w; grind [holds]) rfl
theorem conditional_possible (body : ∀ w, PossibleUpTo (2 * M.T) w → X w = Y w) :
    conditional π C X = conditional π C Y :=
  mul_congr (redraw_congr (by omega) (possible_before_start (by omega)) fun w h => by rw [body w h]) rfl
theorem conditional_const {c : K} (h : 0 < chance π C) : conditional π C (fun _ => c) = c := by
  have := mul_inv (nonzero_of_pos h)
  rw [conditional, Linear.smul (L := episode π)]; unfold chance at *; grind
theorem conditional_known (c : K) (h : ∀ w, C w → F w = c) :
    conditional π C (fun w => F w * X w) = c * conditional π C X := by
  rw [← Linear.smul (L := conditional π C)]; exact conditional_congr fun w g => by rw [h w g]
theorem conditional_past {c : K} (h : 0 ≤ m ∧ m ≤ 2 * M.T) (past : Known m C) (likely : 0 < chance π C)
    (future : ∀ w, C w → redraw π m (2 * M.T) w X = c) : conditional π C X = c := by
  rw [← conditional_const (c := c) likely]
  refine mul_congr ?_ rfl
  rw [episode, ← compose (m := m) (by omega),
    later_stages_sum_out (hi := 2 * M.T) m (by omega) fun w v g => by rw [past w v g]]
  refine inside _ fun w => ?_
  rw [redraw_held (Y := fun v => X v * holds (C w)) fun v g => by rw [past v w (g.mono (by omega))],
    Linear.mul_right (redraw _ _ _ _)]
  have := future w; grind [holds]
theorem given_state (h : 0 ≤ t ∧ t ≤ M.T) (future : Reads (fun q => 4 * t ≤ q ∧ q ≤ 4 * M.T) X)
    (likely : 0 < chance π fun w => w.s t = x) :
    conditional π (fun w => w.s t = x) X = redraw π (2 * t) (2 * M.T) (startingAt x) X :=
  conditional_past (m := 2 * t) (by omega) (fun w v g => by simp only [g.s t (by omega)]) likely fun w e =>
    e ▸ (markov_state ⟨rfl, h.1⟩ fun _ _ g => future _ _ (g.mono (by omega))).symm
theorem given_state_action (h : 0 ≤ t ∧ t < M.T) (future : Reads (fun q => 4 * t ≤ q ∧ q ≠ 4 * t + 1 ∧ q ≤ 4 * M.T) X)
    (likely : 0 < chance π fun w => w.s t = x ∧ w.a t = u) :
    conditional π (fun w => w.s t = x ∧ w.a t = u) X = redraw π (2 * t + 1) (2 * M.T) (startingAt x u) X :=
  conditional_past (m :=
    2 * t + 1) (by omega) (fun w v g => by simp only [g.s t (by omega), g.a t (by omega)]) likely fun w e =>
    e.1 ▸ e.2 ▸ (markov_action (by omega) fun _ _ g => future _ _ (g.mono (by omega))).symm

/-- The tower rule, where `C w v` says that what is given is the same on both episodes. -/
theorem conditional_tower {C : Episode M → Episode M → Prop} {lo hi : Int} (h : lo = -1 ∧ hi = 2 * M.T ∧ 0 ≤ M.T)
    (factor : ∀ w v, C w v → F v = F w) (refl : ∀ w, C w w) (trans : ∀ w v, C w v → ∀ z, C v z = C w z)
    (reads : ∀ w, Reads (fun q => 0 ≤ q ∧ q ≤ 4 * M.T) (C w)) :
    redraw π lo hi (startingAt 0) (fun w => conditional π (C w) X * F w) = redraw π lo hi (startingAt 0) fun w =>
      X w * F w := by
  obtain ⟨rfl, rfl, h⟩ := h
  have term w v : X v * holds (C w v) * (chance π (C w))⁻¹ * F w = X v * F v * (chance π (C v))⁻¹ * holds (C v w) := by
    by_cases e : C w v
    · rw [funext (trans w v e), factor w v e, holds_true e, holds_true (refl w)]; grind
    · rw [holds_false e, holds_false fun g : C v w => e (trans v w g v ▸ refl v)]; grind
  simp only [conditional, episode, ← Linear.mul_right (redraw _ _ _ _), term]
  rw [redraw_swap (redraw _ _ _ _)]
  refine redraw_congr (by omega) (possible_before_start (by omega)) fun v possible => ?_
  have := mul_inv (nonzero_of_pos (chance_pos (π := π) possible (by omega) (refl v) (reads v)))
  rw [Linear.smul (L := redraw _ _ _ _)]; unfold chance episode at *; grind
end Symbpg
