import Symbpg.Definitions
/-! Arithmetic and calculus: what follows from the laws of `Smooth`. -/
namespace Symbpg
open Lean.Grind Std
variable {K : Type} [Smooth K] {x y : K} {m n : Int} {p : Prop}

-- Two functions with the same present value need not be equal, so `grind` must be told that the order is linear.
theorem le_or_gt (x y : K) : x ≤ y ∨ y < x := by
  have := @IsLinearPreorder.le_total K _ _ x y; have := LawfulOrderLT.lt_iff y x; grind
theorem lt_or_ge (x y : K) : x < y ∨ y ≤ x := (le_or_gt y x).symm
grind_pattern le_or_gt => x ≤ y
grind_pattern lt_or_ge => x < y

theorem mul_congr {a b c d : K} (h : a = b) (g : c = d) : a * c = b * d := by rw [h, g]
theorem eq_of_sub (h : x - y = 0) : x = y := by grind
theorem div_eq : x / y = x * y⁻¹ := rfl

open Classical in
/-- An indicator that needs no way to decide `p`, so that `p` can be rewritten. -/
noncomputable def holds (p : Prop) : K := if p then 1 else 0
theorem indicator_eq [Decidable p] : (indicator p : K) = holds p := by unfold indicator holds; congr
theorem holds_true (h : p) : (holds p : K) = 1 := if_pos h
theorem holds_false (h : ¬p) : (holds p : K) = 0 := if_neg h
theorem holds_refl {α : Type} (a : α) : (holds (a = a) : K) = 1 := if_pos rfl
theorem holds_not : (holds (¬p) : K) = 1 - holds p := by grind [holds]
theorem holds_mul_self : (holds p : K) * holds p = holds p := by grind [holds]
theorem holds_nonneg : (0 : K) ≤ holds p := by grind [holds]

/-! ## Stopped gradients and constants -/

theorem sg_add : sg (x + y) = sg x + sg y := (Smooth.sg_ring x y).1
theorem sg_mul : sg (x * y) = sg x * sg y := (Smooth.sg_ring x y).2.1
theorem sg_one : sg (1 : K) = 1 := (Smooth.sg_ring 0 0).2.2
theorem sg_zero : sg (0 : K) = 0 := by have := @sg_add K _ 0 0; rw [Semiring.add_zero] at this; grind
theorem sg_neg : sg (-x) = -sg x := by
  have := @sg_add K _ (-x) x
  rw [show -x + x = 0 by grind, sg_zero] at this; grind
theorem sg_inv : sg x⁻¹ = (sg x)⁻¹ := (Smooth.sg_inside x).2.1
theorem sg_log : sg (log x) = log (sg x) := (Smooth.sg_inside x).2.2.1
theorem sg_exp : sg (exp x) = exp (sg x) := (Smooth.sg_inside x).2.2.2
theorem sg_npow (k : Nat) : sg (x ^ k) = sg x ^ k := by
  induction k <;> simp only [Semiring.pow_zero, Semiring.pow_succ, sg_one, sg_mul, *]
theorem pow_def : x ^ n = if 0 ≤ n then x ^ n.toNat else x⁻¹ ^ (-n).toNat := rfl
theorem sg_pow : sg (x ^ n) = sg x ^ n := by simp only [pow_def]; split <;> simp only [sg_npow, sg_inv]
theorem sg_const [Const x] : sg x = x := Const.eq
theorem sg_near (x : K) : sg x ≤ x ∧ x ≤ sg x := (Smooth.sg_eq _ _).1 (Smooth.sg_inside x).1
theorem le_of_sg_eq (h : x ≐ y) : x ≤ y := ((Smooth.sg_eq _ _).1 h).1
theorem sg_le_iff : sg x ≤ sg y ↔ x ≤ y := by have := sg_near x; have := sg_near y; grind
theorem max_def : max x y = if x ≤ y then y else x := rfl
theorem min_def : min x y = if x ≤ y then x else y := rfl
theorem sg_max : sg (max x y) = max (sg x) (sg y) := by simp only [max_def, sg_le_iff]; split <;> rfl
theorem sg_min : sg (min x y) = min (sg x) (sg y) := by simp only [min_def, sg_le_iff]; split <;> rfl

theorem max_of_lt (h : x < y) : max x y = y := if_pos (by grind)
theorem max_of_gt (h : y < x) : max x y = x := if_neg (by grind)
theorem min_of_lt (h : x < y) : min x y = x := if_pos (by grind)
theorem min_of_gt (h : y < x) : min x y = y := if_neg (by grind)

instance : Const (sg x) := ⟨(Smooth.sg_inside x).1⟩
instance const_ofNat (k : Nat) : Const (no_index (OfNat.ofNat k) : K) := by
  induction k with
  | zero => exact ⟨sg_zero⟩
  | succ k ih => exact ⟨by rw [Semiring.ofNat_succ, sg_add, ih.eq, sg_one]⟩
instance [Const x] [Const y] : Const (x + y) := ⟨by rw [sg_add, sg_const, sg_const]⟩
instance [Const x] [Const y] : Const (x * y) := ⟨by rw [sg_mul, sg_const, sg_const]⟩
instance [Const x] : Const (-x) := ⟨by rw [sg_neg, sg_const]⟩
instance [Const x] : Const x⁻¹ := ⟨by rw [sg_inv, sg_const]⟩
instance [Const x] : Const (log x) := ⟨by rw [sg_log, sg_const]⟩
instance [Const x] : Const (exp x) := ⟨by rw [sg_exp, sg_const]⟩
instance [Const x] : Const (x ^ n) := ⟨by rw [sg_pow, sg_const]⟩
instance [Const x] [Const y] : Const (max x y) := ⟨by rw [sg_max, sg_const, sg_const]⟩
instance [Const x] [Const y] : Const (min x y) := ⟨by rw [sg_min, sg_const, sg_const]⟩
instance : Const (holds p : K) := by unfold holds; split <;> infer_instance
theorem cast_ofNat (k : Nat) : ((no_index (OfNat.ofNat k) : Int) : K) = OfNat.ofNat k := Ring.intCast_ofNat k
theorem cast_add : ((m + n : Int) : K) = m + n := Ring.intCast_add m n
theorem cast_mul : ((m * n : Int) : K) = m * n := Ring.intCast_mul m n
theorem cast_neg : ((-n : Int) : K) = -n := Ring.intCast_neg n
instance : Const (n : K) := by
  obtain ⟨k, rfl | rfl⟩ := Int.eq_nat_or_neg n
  · exact cast_ofNat (K := K) k ▸ const_ofNat k
  · have : Const (((k : Nat) : Int) : K) := cast_ofNat (K := K) k ▸ const_ofNat k
    rw [cast_neg]; infer_instance
/-- A constant is 0 near the present θ if it is 0 there. -/
theorem zero_or_pos [Const x] (h : 0 ≤ x) : x = 0 ∨ 0 < x := by
  have := Smooth.sg_eq x 0
  rw [sg_zero, sg_const] at this; grind

/-! ## Signs and inverses -/

theorem nonzero_iff : Nonzero x ↔ x < 0 ∨ 0 < x := by
  have := Smooth.sg_eq x 0
  rw [sg_zero] at this; unfold Nonzero; grind
theorem nonzero_of_pos (h : 0 < x) : Nonzero x := nonzero_iff.2 (.inr h)
theorem nonzero_sg (h : Nonzero x) : Nonzero (sg x) := by unfold Nonzero; rwa [sg_const]
theorem mul_inv (h : Nonzero x) : x * x⁻¹ = 1 := Smooth.mul_inv x h
theorem nonzero_of_mul (h : x * y = 1) : Nonzero x := by
  have := congrArg sg h
  rw [sg_mul, sg_one] at this; unfold Nonzero; grind
theorem inv_unique (h : x * y = 1) : x⁻¹ = y := by have := mul_inv (nonzero_of_mul h); grind
theorem nonzero_inv (h : Nonzero x) : Nonzero x⁻¹ := nonzero_of_mul (y := x) (by have := mul_inv h; grind)
theorem nonzero_mul (h : Nonzero x) (g : Nonzero y) : Nonzero (x * y) :=
  nonzero_of_mul (y := x⁻¹ * y⁻¹) (by have := mul_inv h; have := mul_inv g; grind)
theorem inv_mul (h : Nonzero x) (g : Nonzero y) : (x * y)⁻¹ = x⁻¹ * y⁻¹ :=
  inv_unique (by have := mul_inv h; have := mul_inv g; grind)
theorem inv_inv (h : Nonzero x) : x⁻¹⁻¹ = x := inv_unique (by have := mul_inv h; grind)
theorem inv_one : (1 : K)⁻¹ = 1 := inv_unique (by grind)
theorem inv_neg_one : (-1 : K)⁻¹ = -1 := inv_unique (by grind)
theorem mul_pos (h : 0 < x) (g : 0 < y) : 0 < x * y := OrderedRing.mul_pos h g
theorem mul_nonneg (h : 0 ≤ x) (g : 0 ≤ y) : 0 ≤ x * y := by
  have := sg_near x; have := sg_near y; have := sg_near (x * y)
  rw [sg_mul] at this
  rcases zero_or_pos (x := sg x) (by grind) with e | a
  · rw [e, Semiring.zero_mul] at this; exact this.1
  rcases zero_or_pos (x := sg y) (by grind) with e | b
  · rw [e, Semiring.mul_zero] at this; exact this.1
  have := mul_pos a b; grind
theorem add_pos (h : 0 < x) (g : 0 ≤ y) : 0 < x + y := by grind
theorem add_pos_right (h : 0 ≤ x) (g : 0 < y) : 0 < x + y := by grind
theorem add_nonneg (h : 0 ≤ x) (g : 0 ≤ y) : 0 ≤ x + y := by grind
theorem nonneg_of_pos (h : 0 < x) : 0 ≤ x := by grind
theorem sg_pos (h : 0 < x) : 0 < sg x := by have := sg_near x; grind
theorem sg_nonneg (h : 0 ≤ x) : 0 ≤ sg x := by have := sg_near x; grind
theorem inv_pos (h : 0 < x) : 0 < x⁻¹ := by
  have one := mul_inv (nonzero_of_pos h)
  have := mul_nonneg (y := -x⁻¹) (nonneg_of_pos h)
  rw [show x * -x⁻¹ = -1 by grind] at this; grind
theorem mul_self_nonneg : 0 ≤ x * x := by
  by_cases h : 0 ≤ x
  · exact mul_nonneg h h
  · have := @mul_nonneg K _ (-x) (-x) (by grind) (by grind); grind
theorem cast_pos (h : 0 < n) : (0 : K) < n := OrderedRing.pos_intCast_of_pos n h
theorem cast_nonneg (h : 0 ≤ n) : (0 : K) ≤ n := OrderedRing.nonneg_intCast_of_nonneg n h
theorem cast_nonzero (h : n ≠ 0) : Nonzero (n : K) :=
  nonzero_iff.2 (if g : 0 < n then .inr (cast_pos g) else .inl (OrderedRing.neg_intCast_of_neg n (by omega)))
/-- `x` is the whole number `n`, so that `omega` can answer for it. -/
def IsWhole (x : K) (n : Int) : Prop := x = n
theorem whole_cast : IsWhole (n : K) n := rfl
theorem whole_ofNat (k : Nat) : IsWhole (OfNat.ofNat k : K) (OfNat.ofNat k) := (cast_ofNat k).symm
theorem whole_add (h : IsWhole x m) (g : IsWhole y n) : IsWhole (x + y) (m + n) := by rw [h, g]; exact cast_add.symm
theorem whole_mul (h : IsWhole x m) (g : IsWhole y n) : IsWhole (x * y) (m * n) := by rw [h, g]; exact cast_mul.symm
theorem whole_neg (h : IsWhole x n) : IsWhole (-x) (-n) := by rw [h]; exact cast_neg.symm
theorem pos_of_whole (h : IsWhole x n) (g : 0 < n) : 0 < x := h ▸ cast_pos g
theorem nonneg_of_whole (h : IsWhole x n) (g : 0 ≤ n) : 0 ≤ x := h ▸ cast_nonneg g
theorem nonzero_of_whole (h : IsWhole x n) (g : ¬n = 0) : Nonzero x := h ▸ cast_nonzero g
instance : NoNatZeroDivisors K := by
  refine ⟨fun k a b h e => ?_⟩
  have one := mul_inv (cast_nonzero (K := K) (n := k) (by omega))
  rw [Semiring.nsmul_eq_natCast_mul, Semiring.nsmul_eq_natCast_mul, ← Ring.intCast_natCast] at e
  generalize (((k : Nat) : Int) : K) = c at one e
  grind

/-! ## Powers, logarithms and exponentials -/

theorem pow_zero : x ^ (0 : Int) = 1 := by simp [pow_def, Semiring.pow_zero]
theorem pow_add (h : 0 ≤ m ∧ 0 ≤ n) : x ^ m * x ^ n = x ^ (m + n) := by
  simp only [pow_def, h.1, h.2, show 0 ≤ m + n by omega, if_true, Int.toNat_add h.1 h.2, Semiring.pow_add]
theorem mul_pow_self (h : 0 ≤ n) : x * x ^ n = x ^ (n + 1) := by
  rw [← pow_add (by omega), show x ^ (1 : Int) = x by simp [pow_def, Semiring.pow_one]]; grind
theorem pow_step (h : 0 < n) : x ^ n = x * x ^ (n - 1) := by rw [mul_pow_self (by omega)]; congr 1; omega
theorem pow_neg (h : n < 0) : x ^ n = x⁻¹ ^ (-n) := by
  simp only [pow_def, show ¬0 ≤ n by omega, show 0 ≤ -n by omega, if_true, if_false]
theorem pow_succ_of_nonzero (h : Nonzero x) : x * x ^ n = x ^ (n + 1) := by
  by_cases g : 0 ≤ n
  · exact mul_pow_self g
  have := mul_inv h
  rw [pow_neg (by omega), pow_step (n := -n) (by omega)]
  by_cases e : n = -1
  · rw [show -n - 1 = 0 by omega, show n + 1 = 0 by omega, pow_zero, pow_zero]; grind
  · rw [pow_neg (n := n + 1) (by omega), show -(n + 1) = -n - 1 by omega]; grind
theorem pow_add_of_nonzero (h : Nonzero x) : x ^ m * x ^ n = x ^ (m + n) := by
  have := mul_inv h
  have step (k : Int) : x ^ m * x ^ k = x ^ (m + k) ↔ x ^ m * x ^ (k + 1) = x ^ (m + (k + 1)) := by
    rw [← Int.add_assoc, ← pow_succ_of_nonzero h, ← pow_succ_of_nonzero h]; grind
  have start : x ^ m * x ^ (0 : Int) = x ^ (m + 0) := by rw [pow_zero, Int.add_zero, Semiring.mul_one]
  obtain ⟨k, rfl | rfl⟩ := Int.eq_nat_or_neg n <;> induction k with
    | zero => exact start
    | succ k ih => first | exact (step k).1 ih | exact (step _).2 (by rwa [show -((k + 1 : Nat) : Int) + 1 = -k by omega])
theorem one_pow : (1 : K) ^ n = 1 := by simp [pow_def, inv_one, Semiring.one_pow]
theorem mul_pow (h : 0 ≤ n) : (x * y) ^ n = x ^ n * y ^ n := by simp only [pow_def, h, if_true, CommSemiring.mul_pow]
theorem zero_pow (h : 0 ≤ n) : (0 : K) ^ n = holds (n = 0) := by
  by_cases e : n = 0
  · rw [holds_true e, e, pow_zero]
  · rw [holds_false e, pow_step (by omega)]; grind
theorem npow_pos (h : 0 < x) (k : Nat) : 0 < x ^ k := by
  induction k with
  | zero => grind
  | succ k ih => rw [Semiring.pow_succ]; exact mul_pos ih h
theorem pow_pos (h : 0 < x) : 0 < x ^ n := by rw [pow_def]; split; exact npow_pos h _; exact npow_pos (inv_pos h) _
theorem pow_nonneg (g : 0 ≤ n) (h : 0 ≤ x) : 0 ≤ x ^ n := by
  rw [pow_def, if_pos g]
  induction n.toNat with
  | zero => grind
  | succ k ih => rw [Semiring.pow_succ]; exact mul_nonneg ih h

theorem log_mul (h : 0 < x) (g : 0 < y) : log (x * y) = log x + log y := (Smooth.log_laws x y h g).1
theorem log_one : log (1 : K) = 0 := by
  have := @log_mul K _ 1 1 (by grind) (by grind)
  rw [Semiring.mul_one] at this; grind
theorem log_inv (h : 0 < x) : log x⁻¹ = -log x := by
  have := log_mul h (inv_pos h)
  rw [mul_inv (nonzero_of_pos h), log_one] at this; grind
theorem exp_add : exp (x + y) = exp x * exp y := (Smooth.exp_laws x y).1
theorem exp_zero : exp (0 : K) = 1 := (Smooth.exp_laws 0 0).2.2
theorem exp_mul_neg : exp x * exp (-1 * x) = 1 := by rw [← exp_add, ← exp_zero]; congr 1; rw [exp_zero]; grind
theorem exp_neg : exp (-1 * x) = (exp x)⁻¹ := (inv_unique exp_mul_neg).symm
theorem exp_neg_mul : exp (-1 * y * x) = (exp (y * x))⁻¹ := by rw [← exp_neg, Semiring.mul_assoc]
theorem exp_twice : exp (2 * x) = exp x * exp x := by rw [← exp_add]; congr 1; grind
theorem exp_pos : 0 < exp x := by
  have half := mul_inv (x := (2 : K)) (nonzero_of_pos (by grind))
  have square : 0 ≤ exp x := by
    rw [show x = x * 2⁻¹ + x * 2⁻¹ by grind, exp_add]; exact mul_self_nonneg
  have := nonzero_iff.1 (nonzero_of_mul (exp_mul_neg (x := x))); grind
theorem exp_log [ExpUndoesLog K] (h : 0 < x) : exp (log x) = x := ExpUndoesLog.exp_log x h
theorem log_exp [ExpUndoesLog K] : log (exp x) = x := ExpUndoesLog.log_exp x

/-! ## Calculus -/

theorem grad_const [Const x] : ∇x = 0 := by rw [← sg_const (x := x), Smooth.grad_sg]
theorem grad_add : ∇(x + y) = ∇x + ∇y := Smooth.grad_add x y
theorem grad_mul : ∇(x * y) = ∇x * y + x * ∇y := Smooth.grad_mul x y
theorem grad_inv (h : Nonzero x) : ∇x⁻¹ = -(∇x * x⁻¹ * x⁻¹) := by
  have := @grad_mul K _ x x⁻¹
  rw [mul_inv h, grad_const] at this; have := mul_inv h; grind
theorem grad_log (h : 0 < x) : ∇(log x) = ∇x * x⁻¹ := (Smooth.log_laws x x h h).2
theorem grad_exp : ∇(exp x) = ∇x * exp x := (Smooth.exp_laws x x).2.1
theorem grad_pow (h : 0 < n) : ∇(x ^ n) = n * x ^ (n - 1) * ∇x := by
  obtain ⟨k, rfl⟩ : ∃ k : Nat, n = k + 1 := ⟨(n - 1).toNat, by omega⟩
  induction k with
  | zero => rw [pow_step h]; simp only [Int.natCast_zero, Int.zero_add, Int.sub_self, pow_zero, cast_ofNat]; grind
  | succ k ih =>
    have step := @pow_step K _ x (k + 1) (by omega)
    rw [pow_step h, grad_mul, show ((k + 1 : Nat) : Int) + 1 - 1 = k + 1 by omega, ih (by omega),
      cast_add (m := (k + 1 : Nat)),
      Int.natCast_succ, cast_ofNat]
    grind
end Symbpg
