import Symbpg.Rules.Policies
/-! Bellman's equations, and terminal states. -/
namespace Symbpg
open Lean.Grind Std
variable {K : Type} [Smooth K] {M : Model K} {π : Policy M} {m t k : Int} {ω : Episode M} {x : M.State} {u : M.Action}

theorem return_reads {w v : Episode M} {P} (h : Agree P w v) (g : ∀ k, t ≤ k → k < M.T → P (4 * k + 3)) :
    G w t = G v t :=
  sum_congr fun k m => by rw [Episode.r, Episode.r, h.o k (g k m.1 (by omega))]
theorem V_eq (h : 0 ≤ t) : V π t (ω.s t) = redraw π (2 * t) (2 * M.T) ω (G · t) :=
  markov_state ⟨rfl, h⟩ fun _ _ g => return_reads g (by omega)
theorem Q_eq (h : 0 ≤ t ∧ t < M.T) : Q π t (ω.s t) (ω.a t) = redraw π (2 * t + 1) (2 * M.T) ω (G · t) :=
  markov_action (by omega) fun _ _ g => return_reads g (by omega)
theorem V_at_horizon (h : M.T ≤ t) : V π t x = 0 := (redraw_nil (by omega)).trans (sum_empty (by omega))
theorem return_step (h : t < M.T) : G ω t = ω.r t + M.γ * G ω (t + 1) := by
  suffices ∀ n, t ≤ n → ∑ k ∈ t … n, M.γ ^ (k - t) * ω.r k = ω.r t + M.γ * ∑ k ∈ t + 1 … n,
    M.γ ^ (k - (t + 1)) * ω.r k from
    this _ (by omega)
  intro n g
  induction n using upward t with
  | base n _ =>
    rw [sum_last g, sum_empty (by omega), sum_empty (by omega), show n = t by omega, Int.sub_self, pow_zero]; grind
  | step n before ih =>
    rw [sum_succ (by omega), sum_succ (by omega), ih before, pow_step (n := n + 1 - t) (by omega),
      show n + 1 - t - 1 = n + 1 - (t + 1) by omega]
    grind

theorem bellman_V (h : 0 ≤ t ∧ t < M.T) : V π t x = ∑ u : M.Action, π u x * Q π t x u := by
  rw [V, afterState, ← compose (m := 2 * t + 1) (by omega), redraw_succ (by omega), redraw_nil (by omega)]
  simp only [← Q_eq h]
  simp [stage, set, startingAt, show 2 * t + 1 ≠ 0 by omega, show (2 * t + 1) / 2 = t by omega]
theorem bellman_Q (h : 0 ≤ t ∧ t < M.T) :
    Q π t x u = ∑ o : M.Outcome, M.p x u o * (M.reward o + M.γ * V π (t + 1) (M.next o)) := by
  have later (w : Episode M) : redraw π (2 * t + 1 + 1) (2 * M.T) w (G · t) =
    w.r t + M.γ * V π (t + 1) (w.s (t + 1)) := by
    simp only [return_step h.2]
    rw [V_eq (by omega), Linear.add (L := redraw _ _ _ _), Linear.smul (L := redraw _ _ _ _),
      show 2 * (t + 1) = 2 * t + 1 + 1 by omega,
      redraw_held (X := (·.r t)) (Y := fun _ => w.r t) fun v g => congrArg M.reward (g.o t (by omega)), redraw_const]
  rw [Q, afterAction, ← compose (m := 2 * t + 1 + 1) (by omega), redraw_succ (by omega), redraw_nil (by omega)]
  simp only [later]
  simp [stage, set, startingAt, Episode.r, show 2 * t + 1 + 1 ≠ 0 by omega, show (2 * t + 1 + 1) % 2 = 0 by omega,
    show (2 * t + 1 + 1) / 2 = t + 1 by omega]

/-! ## Terminal states. Each rule has the indicator of one beside a factor that it settles. -/

theorem when_terminal {p : Prop} {a b : K} (h : p → a = b) : holds p * a = holds p * b := by grind [holds]
theorem PossibleUpTo.stays (h : PossibleUpTo m ω) (g : 0 ≤ t ∧ t ≤ k ∧ 2 * k ≤ m) (ended : M.terminal (ω.s t)) :
    M.terminal (ω.s k) := by
  induction k using upward t with
  | base n _ => rwa [show n = t by omega]
  | step n _ ih =>
    obtain ⟨likely, next⟩ := h.2 n (by omega) (by omega)
    have ended := ih (by omega)
    rwa [next, ((M.absorbing _ ended).2 _ _ likely).1]
theorem terminal_start (h : PossibleUpTo m ω) (g : 0 ≤ m) : (holds (M.terminal (ω.s 0)) : K) = 0 :=
  holds_false fun ended => by have := h.1 g; rw [(M.absorbing _ ended).1] at this; grind
theorem terminal_later (h : PossibleUpTo m ω) (g : 0 ≤ t ∧ t ≤ k ∧ 2 * k ≤ m) :
    (holds (M.terminal (ω.s t)) : K) * holds (M.terminal (ω.s k)) = holds (M.terminal (ω.s t)) * 1 :=
  when_terminal fun ended => holds_true (h.stays g ended)
theorem terminal_reward (h : PossibleUpTo m ω) (g : 0 ≤ t ∧ t ≤ k ∧ 2 * k + 2 ≤ m) :
    holds (M.terminal (ω.s t)) * M.reward (ω.o k) = holds (M.terminal (ω.s t)) * 0 :=
  when_terminal fun ended => ((M.absorbing _ (h.stays (by omega) ended)).2 _ _ (h.2 k (by omega) g.2.2).1).2
theorem terminal_grad : holds (M.terminal x) * ∇(π u x) = holds (M.terminal x) * 0 :=
  when_terminal fun ended => by rw [π.uniform u x ended, grad_const]
theorem terminal_later_grad (h : PossibleUpTo m ω) (g : 0 ≤ t ∧ t ≤ k ∧ 2 * k ≤ m) :
    holds (M.terminal (ω.s t)) * ∇(π u (ω.s k)) = holds (M.terminal (ω.s t)) * 0 :=
  when_terminal fun ended => by rw [π.uniform _ _ (h.stays g ended), grad_const]
theorem Q_of_terminal (h : 0 ≤ t ∧ t < M.T) (ended : M.terminal x) (later : V π (t + 1) x = 0) : Q π t x u = 0 := by
  rw [bellman_Q h]; refine (inside total fun o => ?_).trans (Linear.zero total)
  rcases zero_or_pos (p_nonneg (x := x) (u := u) (o := o)) with never | likely
  · grind
  · obtain ⟨next, reward⟩ := (M.absorbing x ended).2 u o likely
    rw [next, reward, later]; grind
theorem V_of_terminal (h : 0 ≤ t) (ended : M.terminal x) : V π t x = 0 := by
  obtain ⟨n, rfl⟩ : ∃ n, t = M.T - n := ⟨M.T - t, by omega⟩
  induction n using upward 0 with
  | base n _ => exact V_at_horizon (by omega)
  | step n _ ih =>
    rw [bellman_V (by omega)]; refine (inside total fun u => ?_).trans (Linear.zero total)
    rw [Q_of_terminal (by omega) ended (by rw [← ih (by omega)]; congr 1; omega)]; grind
theorem terminal_V (h : 0 ≤ t) : holds (M.terminal x) * V π t x = holds (M.terminal x) * 0 :=
  when_terminal (V_of_terminal h)
theorem terminal_Q (h : 0 ≤ t ∧ t < M.T) : holds (M.terminal x) * Q π t x u = holds (M.terminal x) * 0 :=
  when_terminal fun ended => Q_of_terminal h ended (V_of_terminal (by omega) ended)
end Symbpg
