import Symbpg.Rules.Numbers
/-! Linearity, and sums and products over indices, states and actions. -/
namespace Symbpg
open Lean.Grind Std
variable {K α β : Type} [Smooth K] {lo hi : Int} {f g : Int → K} {p q : Prop} {x y : K} {n : Nat}

theorem upward {P : Int → Prop} (lo : Int) (base : ∀ n, n ≤ lo → P n) (step : ∀ n, lo ≤ n → P n → P (n + 1)) (n) :
    P n := by
  by_cases h : n ≤ lo
  · exact base n h
  obtain ⟨k, rfl⟩ : ∃ k : Nat, n = lo + k := ⟨(n - lo).toNat, by omega⟩
  clear h
  induction k with
  | zero => exact base _ (by omega)
  | succ k ih => simpa [Int.add_assoc] using step _ (by omega) ih

theorem range_nil (h : hi < lo) : range lo hi = [] := by rw [range, show (hi + 1 - lo).toNat = 0 by omega]; rfl
theorem range_succ (h : lo - 1 ≤ hi) : range lo (hi + 1) = range lo hi ++ [hi + 1] := by
  rw [range, range, show (hi + 1 + 1 - lo).toNat = (hi + 1 - lo).toNat + 1 by omega, List.range_succ]
  simp; omega
theorem mem_range {i : Int} : i ∈ range lo hi ↔ lo ≤ i ∧ i ≤ hi := by
  induction hi using upward (lo - 1) with
  | base n h => rw [range_nil (by omega)]; simp; omega
  | step n h ih => rw [range_succ h]; simp [ih]; omega

/-! ## Linearity -/

class Linear (L : (α → K) → K) : Prop where
  add : ∀ f g : α → K, L (fun a => f a + g a) = L f + L g
  smul : ∀ (c : K) (f : α → K), L (fun a => c * f a) = c * L f
omit [Smooth K] in
theorem inside (L : (α → K) → K) {f g : α → K} (h : ∀ a, f a = g a) : L f = L g := congrArg L (funext h)
theorem Linear.mul_right (L : (α → K) → K) [Linear L] (c : K) (f : α → K) : L (fun a => f a * c) = L f * c := by
  rw [CommSemiring.mul_comm, ← Linear.smul]; exact inside L (by grind)
theorem Linear.zero (L : (α → K) → K) [Linear L] : L (fun _ => 0) = 0 := by
  have := Linear.smul (L := L) 0 (fun _ => 0)
  simpa only [Semiring.zero_mul] using this

/-- `sum` and `total` are both this. -/
def over (l : List α) (f : α → K) : K := (l.map f).sum
theorem over_nil (f : α → K) : over [] f = 0 := rfl
theorem over_cons (a : α) (l) (f : α → K) : over (a :: l) f = f a + over l f := rfl
theorem over_append (l l' : List α) (f : α → K) : over (l ++ l') f = over l f + over l' f := by
  induction l <;> simp only [List.nil_append, List.cons_append, over_nil, over_cons] <;> grind
instance (l : List α) : Linear (K := K) (over l) := by
  constructor <;> intros <;> induction l <;> simp only [over_nil, over_cons] <;> grind
theorem over_congr {l : List α} {f g : α → K} (h : ∀ a ∈ l, f a = g a) : over l f = over l g :=
  congrArg List.sum (List.map_congr_left h)
theorem over_swap (L : (β → K) → K) [Linear L] (l : List α) (f : β → α → K) :
    L (fun b => over l (f b)) = over l fun a => L fun b => f b a := by
  induction l with
  | nil => exact Linear.zero L
  | cons a l ih => simp only [over_cons]; rw [Linear.add (L := L), ih]
theorem over_map (φ : K → K) (zero : φ 0 = 0) (add : ∀ x y, φ (x + y) = φ x + φ y) (l : List α) (f : α → K) :
    φ (over l f) = over l fun a => φ (f a) := by
  induction l <;> simp only [over_nil, over_cons, *]
theorem over_le {l : List α} {f g : α → K} (h : ∀ a ∈ l, f a ≤ g a) : over l f ≤ over l g := by
  induction l <;> simp only [over_nil, over_cons] <;> grind
theorem over_single {l : List α} {f : α → K} (once : l.Nodup) (e : α) (h : ∀ a ∈ l, a ≠ e → f a = 0) :
    over l f = holds (e ∈ l) * f e := by
  induction l with
  | nil => rw [over_nil, holds_false (by simp)]; grind
  | cons a l ih =>
    rw [over_cons, ih (by grind) (by grind)]
    by_cases same : a = e
    · rw [holds_false (by grind), holds_true (by grind)]; grind
    · rw [h a (by simp) same]; simp only [List.mem_cons, Ne.symm same, false_or]; grind

/-! ## Sums over an index -/

instance : Linear (K := K) (sum lo hi) := inferInstanceAs (Linear (over (range lo hi)))
theorem sum_congr (h : ∀ i, lo ≤ i ∧ i ≤ hi → f i = g i) : sum lo hi f = sum lo hi g :=
  over_congr fun i m => h i (mem_range.1 m)
theorem sum_swap (L : (β → K) → K) [Linear L] (f : β → Int → K) :
    L (fun b => sum lo hi (f b)) = sum lo hi fun i => L fun b => f b i := over_swap L _ f
theorem sum_empty (h : hi < lo) : sum lo hi f = 0 := by rw [sum, range_nil h]; rfl
theorem sum_succ (h : lo - 1 ≤ hi) : sum lo (hi + 1) f = sum lo hi f + f (hi + 1) := by
  show over _ _ = over _ _ + _
  rw [range_succ h, over_append, over_cons, over_nil]; grind
theorem sum_last (h : lo ≤ hi) : sum lo hi f = sum lo (hi - 1) f + f hi := by
  simpa using sum_succ (f := f) (lo := lo) (hi := hi - 1) (by omega)
theorem sum_first (h : lo ≤ hi) : sum lo hi f = f lo + sum (lo + 1) hi f := by
  induction hi using upward lo with
  | base n _ => rw [sum_last h, sum_empty (by omega), sum_empty (by omega), show n = lo by omega]; grind
  | step n g ih => rw [sum_succ (by omega), sum_succ (by omega), ih g]; grind
theorem sum_const (h : lo ≤ hi + 1) : sum lo hi (fun _ => x) = ((hi + 1 - lo : Int) : K) * x := by
  induction hi using upward (lo - 1) with
  | base n _ => rw [sum_empty (by omega), show n + 1 - lo = 0 by omega, cast_ofNat]; grind
  | step n g ih =>
    rw [sum_succ g, ih (by omega), show n + 1 + 1 - lo = n + 1 - lo + 1 by omega, cast_add (n := 1), cast_ofNat]; grind
theorem sum_of_indices (h : lo ≤ hi + 1) : sum lo hi (fun i => (i : K)) = (hi * (hi + 1) - lo * (lo - 1)) * 2⁻¹ := by
  have := mul_inv (x := (2 : K)) (nonzero_of_pos (by grind))
  induction hi using upward (lo - 1) with
  | base n _ => rw [sum_empty (by omega), show lo = n + 1 by omega, cast_add, cast_ofNat]; grind
  | step n g ih => rw [sum_succ g, ih (by omega), cast_add, cast_ofNat]; grind
theorem sum_of_tails : sum lo hi (fun t => sum t hi f) = sum lo hi fun k => ((k + 1 - lo : Int) : K) * f k := by
  induction hi using upward (lo - 1) with
  | base n _ => rw [sum_empty (by omega), sum_empty (by omega)]
  | step n g ih =>
    rw [sum_congr fun t m => sum_succ (by omega), Linear.add (L := sum _ _), sum_const (by omega), sum_succ g,
      sum_succ g, ih,
      sum_empty (lo := n + 1) (by omega)]
    grind
theorem sum_of_heads : sum lo hi (fun t => sum lo t f) = sum lo hi fun k => ((hi + 1 - k : Int) : K) * f k := by
  induction hi using upward (lo - 1) with
  | base n _ => rw [sum_empty (by omega), sum_empty (by omega)]
  | step n g ih =>
    simp only [show ∀ k, n + 1 + 1 - k = n + 1 - k + 1 by omega, cast_add (n := 1), Semiring.right_distrib,
      Linear.add (L := sum _ _)]
    simp only [sum_succ g, ih, Int.sub_self, cast_ofNat, Semiring.one_mul]; grind
theorem grad_sum : ∇(sum lo hi f) = sum lo hi fun i => ∇(f i) := over_map grad grad_const Smooth.grad_add _ f
theorem sg_sum : sg (sum lo hi f) = sum lo hi fun i => sg (f i) := over_map sg sg_zero (fun _ _ => sg_add) _ f
instance [∀ i, Const (f i)] : Const (sum lo hi f) := ⟨sg_sum.trans (inside _ fun _ => sg_const)⟩
theorem sum_le (h : ∀ i, lo ≤ i ∧ i ≤ hi → f i ≤ g i) : sum lo hi f ≤ sum lo hi g :=
  over_le fun i m => h i (mem_range.1 m)
theorem sum_nonneg (h : ∀ i, lo ≤ i ∧ i ≤ hi → 0 ≤ f i) : 0 ≤ sum lo hi f := Linear.zero (K := K) (sum lo hi) ▸ sum_le h

/-- A case: the term where `p` holds of the indices, and otherwise 0. It is a binder, so the term may assume `p`. -/
noncomputable def when (p : Prop) (f : Unit → K) : K := holds p * f ()
instance : Linear (K := K) (when p) := by constructor <;> intros <;> simp only [when] <;> grind
theorem when_congr {f g : Unit → K} (h : ∀ i, p → f i = g i) : when p f = when p g := by grind [when, holds]
theorem when_swap (L : (β → K) → K) [Linear L] (f : β → Unit → K) :
    L (fun b => when p (f b)) = when p fun i => L fun b => f b i := Linear.smul _ _
theorem when_true {f : Unit → K} (h : p) : when p f = f () := by grind [when, holds]
theorem when_false {f : Unit → K} (h : ¬p) : when p f = 0 := by grind [when, holds]
theorem when_not {f : Unit → K} : when (¬p) f = f () - when p f := by grind [when, holds]
theorem holds_eq_when : (holds p : K) = when p fun _ => 1 := by grind [when]
theorem two_cases (p : Prop) (x : K) : x = when p (fun _ => x) + when (¬p) fun _ => x := by grind [when, holds]
theorem three_cases (a b : Int) (x : K) :
    x = when (a < b) (fun _ => x) + when (a = b) (fun _ => x) + when (b < a) fun _ => x := by grind [when, holds]
theorem grad_when {f : Unit → K} : ∇(when p f) = when p fun i => ∇(f i) := by
  simp only [when]; rw [grad_mul, grad_const]; grind
theorem sg_when {f : Unit → K} : sg (when p f) = when p fun i => sg (f i) := by simp only [when]; rw [sg_mul, sg_const]
theorem sum_single (e : Int) (h : ∀ i, (lo ≤ i ∧ i ≤ hi) ∧ i ≠ e → f i = 0) :
    sum lo hi f = when (lo ≤ e ∧ e ≤ hi) fun _ => f e := by
  induction hi using upward (lo - 1) with
  | base n _ => rw [sum_empty (by omega), when_false (by omega)]
  | step n g ih => rw [sum_succ g, ih (by grind)]; have := h (n + 1); grind [when, holds]

theorem sum_pos (g : lo ≤ hi) (h : ∀ i, lo ≤ i ∧ i ≤ hi → 0 < f i) : 0 < sum lo hi f :=
  (sum_last (f := f) g).symm ▸ add_pos_right (sum_nonneg fun i _ => nonneg_of_pos (h i (by omega))) (h hi (by omega))
theorem zero_of_scaled (h : Nonzero y) (g : y * x = 0) : x = 0 := by have := mul_inv h; grind

/-! ## Products over an index -/

theorem prod_empty (h : hi < lo) : prod lo hi f = 1 := by rw [prod, range_nil h]; rfl
theorem prod_succ (h : lo - 1 ≤ hi) : prod lo (hi + 1) f = prod lo hi f * f (hi + 1) := by
  rw [prod, prod, range_succ h]
  induction range lo hi <;> simp_all <;> grind
theorem prod_last (h : lo ≤ hi) : prod lo hi f = prod lo (hi - 1) f * f hi := by
  simpa using prod_succ (f := f) (lo := lo) (hi := hi - 1) (by omega)
theorem prod_congr (h : ∀ i, lo ≤ i ∧ i ≤ hi → f i = g i) : prod lo hi f = prod lo hi g :=
  congrArg (List.foldr _ _) (List.map_congr_left fun i m => h i (mem_range.1 m))
theorem prod_join {a b : Int} (h : b = a + 1 ∧ lo ≤ b ∧ a ≤ hi) : prod lo a f * prod b hi f = prod lo hi f := by
  induction hi using upward a with
  | base n _ => rw [prod_empty (lo := b) (by omega), show n = a by omega]; grind
  | step n _ ih => rw [prod_succ (by omega), prod_succ (by omega), ← ih (by omega)]; grind
theorem prod_first (h : lo ≤ hi) : prod lo hi f = f lo * prod (lo + 1) hi f := by
  rw [← prod_join (a := lo) (b := lo + 1) (by omega), prod_last (hi := lo) (by omega), prod_empty (by omega)]; grind
theorem prod_const (h : lo ≤ hi + 1) : prod lo hi (fun _ => x) = x ^ (hi + 1 - lo) := by
  induction hi using upward (lo - 1) with
  | base n _ => rw [prod_empty (by omega), show n + 1 - lo = 0 by omega, pow_zero]
  | step n g ih => rw [prod_succ g, ih (by omega), CommSemiring.mul_comm, mul_pow_self (by omega)]; congr 1; omega
theorem prod_pos (h : ∀ i, lo ≤ i ∧ i ≤ hi → 0 < f i) : 0 < prod lo hi f := by
  induction hi using upward (lo - 1) with
  | base n _ => rw [prod_empty (by omega)]; grind
  | step n g ih => rw [prod_succ g]; exact mul_pos (ih (by grind)) (h _ (by omega))
theorem log_prod (h : ∀ i, lo ≤ i ∧ i ≤ hi → 0 < f i) : log (prod lo hi f) = sum lo hi fun i => log (f i) := by
  induction hi using upward (lo - 1) with
  | base n _ => rw [prod_empty (by omega), sum_empty (by omega), log_one]
  | step n g ih => rw [prod_succ g, sum_succ g, log_mul (prod_pos (by grind)) (h _ (by omega)), ih (by grind)]
theorem exp_sum : exp (sum lo hi f) = prod lo hi fun i => exp (f i) := by
  induction hi using upward (lo - 1) with
  | base n _ => rw [prod_empty (by omega), sum_empty (by omega), exp_zero]
  | step n g ih => rw [prod_succ g, sum_succ g, exp_add, ih]
theorem sg_prod : sg (prod lo hi f) = prod lo hi fun i => sg (f i) := by
  induction hi using upward (lo - 1) with
  | base n _ => rw [prod_empty (by omega), prod_empty (by omega), sg_one]
  | step n g ih => rw [prod_succ g, prod_succ g, sg_mul, ih]
theorem prod_mul : prod lo hi f * prod lo hi g = prod lo hi fun i => f i * g i := by
  induction hi using upward (lo - 1) with
  | base n h => simp only [prod_empty (show n < lo by omega)]; grind
  | step n h ih => simp only [prod_succ h, ← ih]; grind
theorem inv_prod (h : ∀ i, lo ≤ i ∧ i ≤ hi → Nonzero (f i)) : (prod lo hi f)⁻¹ = prod lo hi fun i => (f i)⁻¹ := by
  apply inv_unique
  rw [prod_mul, prod_congr fun i m => mul_inv (h i m)]
  by_cases g : lo ≤ hi + 1
  · rw [prod_const g, one_pow]
  · exact prod_empty (by omega)
instance [∀ i, Const (f i)] : Const (prod lo hi f) := ⟨sg_prod.trans (inside _ fun _ => sg_const)⟩
theorem grad_prod (h : ∀ i, lo ≤ i ∧ i ≤ hi → 0 < f i) :
    ∇(prod lo hi f) = prod lo hi f * sum lo hi fun i => ∇(log (f i)) := by
  have := mul_inv (nonzero_of_pos (prod_pos h))
  rw [← grad_sum, ← log_prod h, grad_log (prod_pos h)]; grind

/-! ## Sums over all states, actions or outcomes -/

variable {F H : Fin n → K}
instance : Linear (K := K) (total (n := n)) := inferInstanceAs (Linear (over (List.finRange n)))
theorem total_swap (L : (β → K) → K) [Linear L] (f : β → Fin n → K) :
    L (fun b => total (f b)) = total fun i => L fun b => f b i := over_swap L _ f
theorem grad_total : ∇(total F) = total fun i => ∇(F i) := over_map grad grad_const Smooth.grad_add _ F
theorem sg_total : sg (total F) = total fun i => sg (F i) := over_map sg sg_zero (fun _ _ => sg_add) _ F
instance [∀ i, Const (F i)] : Const (total F) := ⟨sg_total.trans (inside _ fun _ => sg_const)⟩
theorem total_le (h : ∀ i, F i ≤ H i) : total F ≤ total H := over_le fun i _ => h i
theorem total_nonneg (h : ∀ i, 0 ≤ F i) : 0 ≤ total F := Linear.zero (K := K) (total (n := n)) ▸ total_le h
theorem total_point (a : Fin n) : total (fun i => holds (a = i) * F i) = F a := by
  refine (over_single (List.nodup_finRange n) a (by grind [holds])).trans ?_
  rw [holds_true (List.mem_finRange a), holds_refl]; grind
theorem total_point_left (a : Fin n) : total (fun i => holds (i = a) * F i) = F a := by
  simpa only [eq_comm (a := a)] using total_point (F := F) a
theorem total_pos (a : Fin n) (h : ∀ i, 0 ≤ F i) (g : 0 < F a) : 0 < total F := by
  have := total_le (F := fun i => holds (a = i) * F i) (H := F) fun i => by
    unfold holds; split <;> simp [Semiring.one_mul, Semiring.zero_mul, h]
  rw [total_point] at this; grind
theorem total_all_pos {F : Fin (n + 1) → K} (h : ∀ i, 0 < F i) : 0 < total F :=
  total_pos 0 (fun i => nonneg_of_pos (h i)) (h 0)

/-- The weights add up to `c`: probabilities to 1, and their derivatives to those of 1. -/
def SumsTo (F : Fin n → K) (c : K) : Prop := total F = c
theorem SumsTo.grad (h : SumsTo F x) : SumsTo (fun i => ∇(F i)) (∇x) := by rw [SumsTo, ← grad_total, h]
theorem SumsTo.sg (h : SumsTo F x) : SumsTo (fun i => sg (F i)) (sg x) := by rw [SumsTo, ← sg_total, h]
theorem total_weights (h : SumsTo F y) : total (fun i => F i * x) = y * x := by rw [Linear.mul_right total, h]
end Symbpg
