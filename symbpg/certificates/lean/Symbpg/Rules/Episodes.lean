import Symbpg.Rules.Sums
/-!
Means over episodes: what a term reads, the tower rule, the Markov property, and averaging over the last thing drawn.

A side condition says which parts of the episode a term reads. Each part has a *place*: `s t` is at `4t`, `a t` at
`4t + 2`, and the reward that follows at `4t + 3`. So stage `n` draws the places after `2n - 2`, up to `2n`.
-/
namespace Symbpg
open Lean.Grind Std
variable {K α β : Type} [Smooth K] {M : Model K} {π : Policy M} {lo hi m n t k : Int} {ω ω' : Episode M}
  {F X Y : Episode M → K} {P R : Int → Prop} {x : M.State} {u : M.Action} {o : M.Outcome}

instance : Const M.γ := M.const.1
instance : Const (M.start x) := M.const.2.1 x
instance : Const (M.p x u o) := M.const.2.2.1 x u o
instance : Const (M.reward o) := M.const.2.2.2 o
instance : Const (ω.r t) := M.const.2.2.2 _
instance {y} : Const (M.P y x u) := by simp only [Model.P, indicator_eq]; infer_instance
instance : Const (M.meanReward x u) := by unfold Model.meanReward; infer_instance
theorem policy_pos : 0 < π u x := (π.law x).1 u
theorem start_nonneg : 0 ≤ M.start x := M.start_law.1 x
theorem p_nonneg : 0 ≤ M.p x u o := (M.p_law x u).1 o
theorem P_nonneg {y} : 0 ≤ M.P y x u :=
  total_nonneg fun _ => mul_nonneg p_nonneg (by rw [indicator_eq]; exact holds_nonneg)
theorem policy_sums : SumsTo (fun u => π u x) 1 := (π.law x).2
theorem start_sums : SumsTo (fun x => M.start x) 1 := M.start_law.2
theorem p_sums : SumsTo (fun o => M.p x u o) 1 := (M.p_law x u).2
theorem P_sums : SumsTo (fun y => M.P y x u) 1 := by
  simp only [SumsTo, Model.P, indicator_eq]
  rw [total_swap total]
  refine (inside total fun o => ?_).trans (p_sums (x := x) (u := u))
  exact (inside total fun _ => CommSemiring.mul_comm _ _).trans (total_point (F := fun _ => M.p x u o) _)

/-- The two episodes are the same at the places `P`. -/
structure Agree (P : Int → Prop) (ω ω' : Episode M) : Prop where
  s : ∀ t, P (4 * t) → ω.s t = ω'.s t
  a : ∀ t, P (4 * t + 2) → ω.a t = ω'.a t
  o : ∀ t, P (4 * t + 3) → ω.o t = ω'.o t
theorem Agree.mono (h : Agree P ω ω') (g : ∀ q, R q → P q) : Agree R ω ω' :=
  ⟨fun t r => h.s t (g _ r), fun t r => h.a t (g _ r), fun t r => h.o t (g _ r)⟩
theorem Agree.refl : Agree P ω ω := ⟨fun _ _ => rfl, fun _ _ => rfl, fun _ _ => rfl⟩
theorem Agree.history (h : Agree P ω ω') (t : Int) (g : ∀ q, 0 ≤ q → q ≤ 4 * t ∨ q = 0 → P q) :
    ω.history t = ω'.history t := by
  rw [Episode.history, Episode.history, h.s 0 (g _ (by omega) (by omega))]
  refine congrArg _ (List.map_congr_left fun k m => ?_)
  have := mem_range.1 m
  rw [Episode.r, Episode.r, h.a k (g _ (by omega) (by omega)), h.o k (g _ (by omega) (by omega)),
    h.s _ (g _ (by omega) (by omega))]
/-- `X` reads no other places than `P`. -/
abbrev Reads (P : Int → Prop) (X : Episode M → β) : Prop := ∀ ω ω', Agree P ω ω' → X ω = X ω'
/-- `X` is known after stage `m`. -/
abbrev Known (m : Int) (X : Episode M → β) : Prop := Reads (fun q => q ≤ 2 * m) X

/-- The stages up to `m` have a positive probability. -/
def PossibleUpTo (m : Int) (ω : Episode M) : Prop := (0 ≤ m → 0 < M.start (ω.s 0)) ∧
  ∀ t, 0 ≤ t → 2 * t + 2 ≤ m → 0 < M.p (ω.s t) (ω.a t) (ω.o t) ∧ ω.s (t + 1) = M.next (ω.o t)
theorem Episode.Possible.upTo (h : ω.Possible) : PossibleUpTo (2 * M.T) ω :=
  ⟨fun _ => h.1, fun t a b => h.2 t a (by omega)⟩
theorem PossibleUpTo.whole (h : PossibleUpTo m ω) (g : 0 ≤ M.T ∧ 2 * M.T ≤ m) : ω.Possible :=
  ⟨h.1 (by omega), fun t a b => h.2 t a (by omega)⟩
theorem PossibleUpTo.mono (h : PossibleUpTo m ω) (g : n ≤ m) : PossibleUpTo n ω :=
  ⟨fun _ => h.1 (by omega), fun t a _ => h.2 t a (by omega)⟩
theorem possible_before_start (h : n < 0) : PossibleUpTo n ω := ⟨by omega, by omega⟩
theorem PossibleUpTo.start_pos (h : PossibleUpTo m ω) (g : 0 ≤ m) : 0 < M.start (ω.s 0) := h.1 g
theorem PossibleUpTo.P_pos (h : PossibleUpTo m ω) (g : 0 ≤ t ∧ 2 * t + 2 ≤ m ∧ k = t + 1) :
    0 < M.P (ω.s k) (ω.s t) (ω.a t) := by
  obtain ⟨a, b⟩ := h.2 t g.1 g.2.1
  simp only [Model.P, indicator_eq]
  refine total_pos (ω.o t) (fun _ => mul_nonneg p_nonneg holds_nonneg) ?_
  rwa [holds_true (by rw [g.2.2, b]), Semiring.mul_one]

/-! ## One stage -/

instance : Linear (stage π n ω) := by
  constructor <;> intros <;> simp only [stage] <;> (repeat' split) <;>
    simp only [← Linear.add (L := total), ← Linear.smul (L := total)] <;> apply inside <;> grind
theorem stage_swap (L : (β → K) → K) [Linear L] (f : β → Episode M → K) :
    L (fun b => stage π n ω (f b)) = stage π n ω fun w => L fun b => f b w := by
  simp only [stage]; (repeat' split) <;> simp only [total_swap L, Linear.smul (L := L)]
theorem stage_const (c : K) : stage π n ω (fun _ => c) = c := by
  simp only [stage, total_weights start_sums, total_weights policy_sums, total_weights p_sums]; grind
theorem stage_held (h : ∀ w, Agree (fun q => q ≤ 2 * n - 2 ∨ 2 * n < q) w ω → X w = Y w) :
    stage π n ω X = stage π n ω Y := by
  simp only [stage]; (repeat' split) <;> refine inside _ fun _ => mul_congr rfl (h _ ?_) <;> constructor <;> grind [set]
theorem stage_agree (h : Agree P ω ω') (start : 0 ≤ n) (state : 0 < n → P (2 * n - 2) ∧ (n % 2 = 0 → P (2 * n - 4)))
    (body : ∀ w w', Agree (fun q => P q ∨ 2 * n - 2 < q ∧ q ≤ 2 * n ∧ 0 ≤ q) w w' → X w = Y w') :
    stage π n ω X = stage π n ω' Y := by
  obtain ⟨s, a, o⟩ := h
  simp only [stage]; repeat' split
  · refine inside _ fun _ => mul_congr rfl (body _ _ ?_); constructor <;> grind [set]
  · rw [s (n / 2) (by rw [show 4 * (n / 2) = 2 * n - 2 by omega]; exact (state (by omega)).1)]
    refine inside _ fun _ => mul_congr rfl (body _ _ ?_); constructor <;> grind [set]
  · rw [s (n / 2 - 1) (by rw [show 4 * (n / 2 - 1) = 2 * n - 4 by omega]; exact (state (by omega)).2 (by omega)),
      a (n / 2 - 1) (by rw [show 4 * (n / 2 - 1) + 2 = 2 * n - 2 by omega]; exact (state (by omega)).1)]
    refine inside _ fun _ => mul_congr rfl (body _ _ ?_); constructor <;> grind [set]
/-- What holds of weighted terms and of their sums holds of a stage, if it holds on each possible episode. -/
theorem stage_relation (r : K → K → Prop) (zero : r 0 0) (scale : ∀ c x y, 0 < c → r x y → r (c * x) (c * y))
    (add : ∀ {n} (f g : Fin n → K), (∀ i, r (f i) (g i)) → r (total f) (total g))
    (start : 0 ≤ n) (h : PossibleUpTo (n - 1) ω) (body : ∀ w, PossibleUpTo n w → r (X w) (Y w)) :
    r (stage π n ω X) (stage π n ω Y) := by
  have weighted (c x y : K) [Const c] (h : 0 ≤ c) (g : 0 < c → r x y) : r (c * x) (c * y) := by
    rcases zero_or_pos h with rfl | h
    · rwa [Semiring.zero_mul, Semiring.zero_mul]
    · exact scale _ _ _ h (g h)
  obtain ⟨first, later⟩ := h
  simp only [stage]; (repeat' split) <;> refine add _ _ fun _ => ?_
  · exact weighted _ _ _ start_nonneg fun h => body _ ⟨fun _ => by simpa [set] using h, by omega⟩
  · refine scale _ _ _ policy_pos (body _ ⟨fun _ => first (by omega), fun t a b => ?_⟩)
    simpa [set, show t ≠ n / 2 by omega] using later t a (by omega)
  · refine weighted _ _ _ p_nonneg fun h => body _ ⟨fun _ => ?_, fun t a b => ?_⟩
    · simpa [set, show 0 ≠ n / 2 by omega] using first (by omega)
    · by_cases e : t = n / 2 - 1
      · simpa [set, e, show n / 2 - 1 ≠ n / 2 by omega] using h
      · simpa [set, e, show t ≠ n / 2 by omega, show t + 1 ≠ n / 2 by omega] using later t a (by omega)

/-! ## Several stages -/

theorem redraw_nil (h : hi ≤ lo) : redraw π lo hi ω X = X ω := by rw [redraw, range_nil (by omega)]; rfl
theorem redraw_succ (h : lo ≤ hi) : redraw π lo (hi + 1) ω X = redraw π lo hi ω fun w => stage π (hi + 1) w X := by
  rw [redraw, range_succ (by omega), List.foldr_append]; rfl
instance : Linear (redraw π lo hi ω) := by
  induction hi using upward lo with
  | base n h => constructor <;> intros <;> simp only [redraw_nil h]
  | step n h ih =>
    constructor <;> intros <;> simp only [redraw_succ h, Linear.add (L := stage _ _ _), Linear.smul (L := stage _ _ _),
      ih.add, ih.smul]
theorem redraw_swap (L : (β → K) → K) [Linear L] (f : β → Episode M → K) :
    L (fun b => redraw π lo hi ω (f b)) = redraw π lo hi ω fun w => L fun b => f b w := by
  induction hi using upward lo generalizing f with
  | base n h => simp only [redraw_nil h]
  | step n h ih => simp only [redraw_succ h, ih, stage_swap L]
theorem redraw_const {c : K} : redraw π lo hi ω (fun _ => c) = c := by
  induction hi using upward lo with
  | base n h => exact redraw_nil h
  | step n h ih => simp only [redraw_succ h, stage_const, ih]
theorem redraw_held (h : ∀ w, Agree (fun q => q ≤ 2 * lo ∨ 2 * hi < q) w ω → X w = Y w) :
    redraw π lo hi ω X = redraw π lo hi ω Y := by
  induction hi using upward lo generalizing X Y with
  | base n g => rw [redraw_nil g, redraw_nil g]; exact h ω .refl
  | step n g ih =>
    rw [redraw_succ g, redraw_succ g]
    refine ih fun w ⟨_, _, _⟩ => stage_held fun v ⟨_, _, _⟩ => h v ?_
    constructor <;> grind
/-- A mean reads the present state and action, and what its body reads of the parts that are not drawn. -/
theorem Agree.redraw (h : Agree P ω ω') (start : -1 ≤ lo)
    (state : lo < hi → 0 ≤ lo → P (2 * lo) ∧ (lo % 2 = 1 → P (2 * lo - 2)))
    (body : ∀ w w', Agree (fun q => P q ∨ 2 * lo < q ∧ q ≤ 2 * hi ∧ 0 ≤ q) w w' → X w = Y w') :
    redraw π lo hi ω X = redraw π lo hi ω' Y := by
  induction hi using upward lo generalizing X Y with
  | base n g => rw [redraw_nil g, redraw_nil g]; exact body _ _ (h.mono (by grind))
  | step n g ih =>
    rw [redraw_succ g, redraw_succ g]
    refine ih (fun _ => state (by omega)) fun w w' h => stage_agree h (by omega) ?_ fun v v' h =>
      body _ _ (h.mono (by grind))
    have := state (by omega); grind
theorem redraw_relation (r : K → K → Prop) (zero : r 0 0) (scale : ∀ c x y, 0 < c → r x y → r (c * x) (c * y))
    (add : ∀ {n} (f g : Fin n → K), (∀ i, r (f i) (g i)) → r (total f) (total g))
    (start : -1 ≤ lo) (h : PossibleUpTo lo ω) (body : ∀ w, PossibleUpTo hi w → r (X w) (Y w)) :
    r (redraw π lo hi ω X) (redraw π lo hi ω Y) := by
  induction hi using upward lo generalizing X Y with
  | base n g => rw [redraw_nil g, redraw_nil g]; exact body ω (h.mono g)
  | step n g ih =>
    rw [redraw_succ g, redraw_succ g]
    exact ih fun w h => stage_relation r zero scale add (by omega) (h.mono (by omega)) body
/-- Only the possible episodes count. -/
theorem redraw_congr (start : -1 ≤ lo) (h : PossibleUpTo lo ω) (body : ∀ w, PossibleUpTo hi w → X w = Y w) :
    redraw π lo hi ω X = redraw π lo hi ω Y :=
  redraw_relation Eq rfl (fun _ _ _ _ => mul_congr rfl) (fun _ _ => inside total) start h body
theorem mul_le_mul_left {c x y : K} (h : 0 ≤ c) (g : x ≤ y) : c * x ≤ c * y := by
  have := mul_nonneg (y := y - x) h (by grind)
  rw [show c * (y - x) = c * y - c * x by grind] at this; grind
theorem redraw_le (start : -1 ≤ lo) (h : PossibleUpTo lo ω) (body : ∀ w, PossibleUpTo hi w → X w ≤ Y w) :
    redraw π lo hi ω X ≤ redraw π lo hi ω Y :=
  redraw_relation (· ≤ ·) (by grind) (fun _ _ _ h => mul_le_mul_left (nonneg_of_pos h)) (fun _ _ =>
    total_le) start h body
theorem stage_nonneg (h : ∀ w, 0 ≤ X w) : 0 ≤ stage π n ω X := by
  simp only [stage]; (repeat' split) <;> refine total_nonneg fun _ => mul_nonneg ?_ (h _)
  · exact start_nonneg
  · exact nonneg_of_pos policy_pos
  · exact p_nonneg
theorem redraw_nonneg (h : ∀ w, 0 ≤ X w) : 0 ≤ redraw π lo hi ω X := by
  induction hi using upward lo generalizing X with
  | base n g => rw [redraw_nil g]; exact h ω
  | step n g ih => rw [redraw_succ g]; exact ih fun _ => stage_nonneg h

theorem episode_nonneg (h : ∀ w, 0 ≤ X w) : 0 ≤ episode π X := redraw_nonneg h
theorem sq_nonneg {x : K} : 0 ≤ x ^ 2 := Semiring.pow_two x ▸ mul_self_nonneg
theorem abs_nonneg {x : K} : 0 ≤ abs x := by rw [abs, max_def]; split <;> grind

/-! ## The rules -/

theorem known_factor (h : Reads (fun q => q ≤ 2 * lo ∨ 2 * hi < q) F) :
    redraw π lo hi ω (fun w => F w * X w) = F ω * redraw π lo hi ω X := by
  rw [← Linear.smul (L := redraw π lo hi ω)]; exact redraw_held fun w g => by rw [h w ω g]
theorem compose (h : lo ≤ m ∧ m ≤ hi) : redraw π lo m ω (fun w => redraw π m hi w X) = redraw π lo hi ω X := by
  induction hi using upward m generalizing X with
  | base n g => simp only [redraw_nil g]; rw [show n = m by omega]
  | step n g ih => simp only [redraw_succ g]; rw [redraw_succ (by omega), ih (by omega)]
theorem later_stages_sum_out (m : Int) (h : lo ≤ m ∧ m ≤ hi) (known : Known m X) :
    redraw π lo hi ω X = redraw π lo m ω X := by
  rw [← compose h]; refine inside _ fun w => ?_
  rw [redraw_held (Y := fun _ => X w) fun v g => known _ _ (g.mono (by omega)), redraw_const]
theorem to_the_horizon (h : lo ≤ hi ∧ hi ≤ 2 * M.T) (known : Known hi X) :
    redraw π lo hi ω X = redraw π lo (2 * M.T) ω X :=
  (later_stages_sum_out hi h known).symm
theorem tower (h : lo ≤ m ∧ m ≤ hi ∧ m ≤ n) (factor : Known m F) (known : Known m fun w => redraw π m n w X) :
    redraw π lo hi ω (fun w => redraw π m n w X * F w) = redraw π lo n ω fun w => X w * F w := by
  rw [later_stages_sum_out m (by omega) fun w v g => mul_congr (known w v g) (factor w v g),
    ← compose (hi := n) (m := m) (by omega)]
  refine inside _ fun w => ?_
  rw [← Linear.mul_right (redraw π m n w)]
  exact redraw_held fun v g => by rw [factor v w (g.mono (by omega))]
/-- The tower rule from right to left, which leaves a product of means given the same past. -/
theorem tower_inwards (h : lo ≤ m ∧ m ≤ hi) (known : Known m fun w => redraw π m n w X) :
    redraw π lo hi ω (fun w => redraw π m n w X * F w) = redraw π lo m ω fun w =>
      redraw π m n w X * redraw π m hi w F := by
  rw [← compose h]
  exact inside _ fun w => known_factor fun v v' g => known v v' (g.mono (by omega))
theorem forget_start (h : Reads (fun q => 0 ≤ q ∧ q ≤ 2 * hi) X) :
    redraw π (-1) hi ω X = redraw π (-1) hi (startingAt 0) X :=
  Agree.redraw (P :=
    fun _ => False) (by constructor <;> nofun) (by omega) (by omega) fun _ _ g => h _ _ (g.mono (by omega))
theorem markov_state (h : lo = 2 * t ∧ 0 ≤ t) (future : Reads (fun q => q = 4 * t ∨ 4 * t ≤ q ∧ q ≤ 2 * hi) X) :
    redraw π lo hi (startingAt (ω.s t) u) X = redraw π lo hi ω X :=
  Agree.redraw (P := (· = 4 * t)) (by constructor <;> grind [startingAt]) (by omega) (by omega)
    fun _ _ g => future _ _ (g.mono (by omega))
theorem markov_action (h : lo = 2 * t + 1 ∧ 0 ≤ t ∧ lo ≤ hi)
    (future : Reads (fun q => 4 * t ≤ q ∧ q ≠ 4 * t + 1 ∧ q ≤ 2 * hi) X) :
    redraw π lo hi (startingAt (ω.s t) (ω.a t)) X = redraw π lo hi ω X :=
  Agree.redraw (P := fun q => q = 4 * t ∨ q = 4 * t + 2) (by constructor <;> grind [startingAt]) (by omega) (by omega)
    fun _ _ g => future _ _ (g.mono (by omega))

theorem last_stage (n : Int) (h : lo ≤ n ∧ n < hi) (now : Known (n + 1) X) (before : Known n Y)
    (step : ∀ w, stage π (n + 1) w X = Y w) :
    redraw π lo hi ω X = redraw π lo hi ω Y := by
  rw [later_stages_sum_out (n + 1) (by omega) now, later_stages_sum_out (hi := hi) n (by omega) before, redraw_succ h.1]
  exact inside _ step
theorem average_action (t : Int) (H : Episode M → M.Action → K) (h : lo ≤ 2 * t ∧ 2 * t < hi)
    (known : ∀ u, Known (2 * t) (H · u)) :
    redraw π lo hi ω (fun w => H w (w.a t)) = redraw π lo hi ω fun w => ∑ u : M.Action, π u (w.s t) * H w u := by
  refine last_stage (2 * t) h (fun w v g => ?_) (fun w v g => inside _ fun u => ?_) fun w => ?_
  · rw [g.a t (by omega)]; exact known _ w v (g.mono (by omega))
  · rw [g.s t (by omega)]; exact mul_congr rfl (known u w v g)
  · rw [stage_held (Y := fun v => H w (v.a t)) fun v g => known _ v w (g.mono (by omega))]
    simp [stage, set, show 2 * t + 1 ≠ 0 by omega, show (2 * t + 1) / 2 = t by omega]
theorem average_outcome (t : Int) (H : Episode M → M.Outcome → M.State → K)
    (h : 0 ≤ t ∧ lo ≤ 2 * t + 1 ∧ 2 * t + 1 < hi)
    (known : ∀ o y, Known (2 * t + 1) (H · o y)) :
    redraw π lo hi ω (fun w => H w (w.o t) (w.s (t + 1))) =
      redraw π lo hi ω fun w => ∑ o : M.Outcome, M.p (w.s t) (w.a t) o * H w o (M.next o) := by
  refine last_stage (2 * t + 1) h.2 (fun w v g => ?_) (fun w v g => inside _ fun o => ?_) fun w => ?_
  · rw [g.o t (by omega), g.s _ (by omega)]; exact known _ _ w v (g.mono (by omega))
  · rw [g.s t (by omega), g.a t (by omega)]; exact mul_congr rfl (known _ _ w v g)
  · rw [stage_held (Y := fun v => H w (v.o t) (v.s (t + 1))) fun v g => known _ _ v w (g.mono (by omega))]
    simp [stage, set, show 2 * t + 1 + 1 ≠ 0 by omega, show (2 * t + 1 + 1) % 2 = 0 by omega,
      show (2 * t + 1 + 1) / 2 = t + 1 by omega]
theorem average_start (H : Episode M → M.State → K) (h : lo = -1 ∧ 0 ≤ hi) (known : ∀ x, Known (-1) (H · x)) :
    redraw π lo hi ω (fun w => H w (w.s 0)) = redraw π lo hi ω fun w => ∑ x : M.State, M.start x * H w x := by
  refine last_stage (-1) (by omega) (fun w v g => ?_) (fun w v g => inside _ fun x =>
    mul_congr rfl (known x w v g)) fun w => ?_
  · rw [g.s 0 (by omega)]; exact known _ w v (g.mono (by omega))
  · rw [stage_held (Y := fun v => H w (v.s 0)) fun v g => known _ v w (g.mono (by omega))]
    simp [stage, set]
theorem total_inside_mean {n : Nat} (c : Fin n → K) (H : Fin n → Episode M → K) :
    total (fun i => redraw π lo hi ω (H i) * c i) = redraw π lo hi ω fun w => total fun i => H i w * c i := by
  simp only [← Linear.mul_right (redraw π lo hi ω), redraw_swap total]
end Symbpg
