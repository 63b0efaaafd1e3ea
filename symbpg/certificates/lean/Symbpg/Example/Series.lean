import Symbpg.Definitions
/-!
# Numbers that obey the laws of `Smooth`

A function of θ is given by all its derivatives at the present θ, which are rational: it is a formal power series.
`∇` drops the first of them, and the product is defined by Leibniz's rule. Nothing here is trusted.

The rationals have no logarithm, so `log` and `exp` have the right derivatives, and the present values 0 and 1.
-/
namespace Symbpg.Example
open Lean.Grind Std

/-- `x.nth n` is the `n`-th derivative. -/
@[ext] structure Series where nth : Nat → Rat

namespace Series
def const (c : Rat) : Series := ⟨fun | 0 => c | _ + 1 => 0⟩
def slope (x : Series) : Series := ⟨fun n => x.nth (n + 1)⟩
def integral (c : Rat) (x : Series) : Series := ⟨fun | 0 => c | n + 1 => x.nth n⟩
def leibniz (x y : Series) : Nat → Rat
  | 0 => x.nth 0 * y.nth 0
  | n + 1 => leibniz x.slope y n + leibniz x y.slope n
instance : Add Series := ⟨fun x y => ⟨fun n => x.nth n + y.nth n⟩⟩
instance : Neg Series := ⟨fun x => ⟨fun n => -x.nth n⟩⟩
instance : Mul Series := ⟨fun x y => ⟨leibniz x y⟩⟩
def power (x : Series) : Nat → Series | 0 => const 1 | n + 1 => power x n * x

variable {x y z : Series} {c d : Rat} {n : Nat}
@[simp] theorem nth_const : (const c).nth 0 = c := rfl
@[simp] theorem nth_const_succ : (const c).nth (n + 1) = 0 := rfl
@[simp] theorem nth_const_zero : (const 0).nth n = 0 := by cases n <;> rfl
@[simp] theorem nth_add : (x + y).nth n = x.nth n + y.nth n := rfl
@[simp] theorem nth_neg : (-x).nth n = -x.nth n := rfl
@[simp] theorem nth_mul : (x * y).nth 0 = x.nth 0 * y.nth 0 := rfl
@[simp] theorem nth_mul_succ : (x * y).nth (n + 1) = (x.slope * y).nth n + (x * y.slope).nth n := rfl
@[simp] theorem slope_const : (const c).slope = const 0 := by ext n; simp [slope]
@[simp] theorem slope_add : (x + y).slope = x.slope + y.slope := rfl
@[simp] theorem slope_neg : (-x).slope = -x.slope := rfl
@[simp] theorem slope_mul : (x * y).slope = x.slope * y + x * y.slope := rfl

theorem eq_of_slope (here : x.nth 0 = y.nth 0) (slopes : x.slope = y.slope) : x = y := by
  ext n; cases n with
  | zero => exact here
  | succ n => exact congrArg (·.nth n) slopes

/-! ## They are a ring -/

theorem mul_comm : x * y = y * x := by
  ext n; induction n generalizing x y <;> simp <;> grind
@[simp] theorem nth_const_mul : (const c * x).nth n = c * x.nth n := by
  induction n generalizing c x with
  | zero => rfl
  | succ n ih => simp [ih]; simp [slope]; grind
theorem add_mul : (x + y) * z = x * z + y * z := by
  ext n; induction n generalizing x y z with
  | zero => simp; grind
  | succ n ih => simp [ih]; grind
theorem mul_add : x * (y + z) = x * y + x * z := by
  rw [mul_comm, add_mul, @mul_comm y, @mul_comm z]
theorem mul_assoc : x * y * z = x * (y * z) := by
  ext n; induction n generalizing x y z with
  | zero => simp; grind
  | succ n ih => simp [add_mul, mul_add, ih]; grind
theorem const_add : const (c + d) = const c + const d := by ext n; cases n <;> simp <;> grind
theorem const_mul : const (c * d) = const c * const d := by ext n; rw [nth_const_mul]; cases n <;> simp
theorem const_neg : const (-c) = -const c := by ext n; cases n <;> simp

instance ring : CommRing Series where
  sub x y := x + -y
  natCast := ⟨fun n => const n⟩
  intCast := ⟨fun n => const n⟩
  ofNat n := ⟨const n⟩
  nsmul := ⟨fun n x => const n * x⟩
  zsmul := ⟨fun n x => const n * x⟩
  npow := ⟨power⟩
  add_zero x := show x + const 0 = x by ext; simp; grind
  add_comm _ _ := by ext; simp; grind
  add_assoc _ _ _ := by ext; simp; grind
  mul_assoc _ _ _ := mul_assoc
  mul_comm _ _ := mul_comm
  one_mul x := show const 1 * x = x by ext; simp
  mul_one x := show x * const 1 = x by rw [mul_comm]; ext; simp
  zero_mul x := show const 0 * x = const 0 by ext; simp
  mul_zero x := show x * const 0 = const 0 by rw [mul_comm]; ext; simp
  left_distrib _ _ _ := mul_add
  right_distrib _ _ _ := add_mul
  pow_zero _ := rfl
  pow_succ _ _ := rfl
  neg_add_cancel x := show -x + x = const 0 by ext; simp; grind
  sub_eq_add_neg _ _ := rfl
  ofNat_succ n := show const (n + 1 : Nat) = const n + const 1 by simp [const_add]
  neg_zsmul n x := show const (-n : Int) * x = -(const n * x) by ext; simp; grind
  intCast_neg n := show const (-n : Int) = -const n by simp [const_neg]

theorem zero_eq : (0 : Series) = const 0 := rfl
theorem one_eq : (1 : Series) = const 1 := rfl

/-! ## The inverse and the exponential solve differential equations -/

/-- The first `n` derivatives are equal. -/
def Agree (n : Nat) (x y : Series) : Prop := ∀ k < n, x.nth k = y.nth k

theorem Agree.refl : Agree n x x := fun _ _ => rfl
theorem Agree.mul {x' y' : Series} (left : Agree n x x') (right : Agree n y y') : Agree n (x * y) (x' * y') := by
  intro k; induction k generalizing n x y x' y' with
  | zero => intro h; simp [left 0 h, right 0 h]
  | succ k ih =>
    intro h
    have shorter {x x' : Series} (a : Agree n x x') : Agree (n - 1) x x' := fun j _ => a j (by omega)
    have slopes {x x' : Series} (a : Agree n x x') : Agree (n - 1) x.slope x'.slope := fun j _ => a (j + 1) (by omega)
    simp [ih (slopes left) (shorter right) (by omega), ih (shorter left) (slopes right) (by omega)]

/-- Picard's iteration for `∇ y = F y`, from the present value `c`. Each round settles one more derivative. -/
def picard (c : Rat) (F : Series → Series) : Nat → Series
  | 0 => const c
  | n + 1 => integral c (F (picard c F n))
def solve (c : Rat) (F : Series → Series) : Series := ⟨fun n => (picard c F n).nth n⟩

theorem slope_solve {F : Series → Series} (causal : ∀ {n x y}, Agree n x y → Agree n (F x) (F y)) :
    (solve c F).slope = F (solve c F) := by
  have step {n} (h : Agree (n + 1) (picard c F n) (solve c F)) {m} (_ : m ≤ n) :
      (F (picard c F n)).nth m = (F (solve c F)).nth m := causal h m (by omega)
  have settled (n : Nat) : Agree (n + 1) (picard c F n) (solve c F) := by
    induction n using Nat.strongRecOn with | _ n ih
    intro k h
    match n, k with
    | 0, 0 | _ + 1, 0 => rfl
    | n + 1, k + 1 => exact (step (ih n (by omega)) (by omega)).trans (step (ih k (by omega)) (Nat.le_refl k)).symm
  ext n; exact step (settled n) (Nat.le_refl n)

theorem eq_zero_of_slope (here : z.nth 0 = 0) (slopes : z.slope = x * z) : z = 0 := by
  have zeros (n : Nat) : Agree n z (const 0) := by
    induction n with
    | zero => nofun
    | succ n ih =>
      intro k h
      cases k with
      | zero => exact here
      | succ k =>
        show z.slope.nth k = 0
        rw [slopes, Agree.refl.mul ih k (by omega), mul_comm]; simp
  ext n; exact zeros (n + 1) n (by omega)

def inv (x : Series) : Series := solve (x.nth 0)⁻¹ fun y => -x.slope * y * y
def exp (x : Series) : Series := solve 1 fun y => x.slope * y
def log (x : Series) : Series := integral 0 (x.slope * x.inv)

@[simp] theorem nth_inv : x.inv.nth 0 = (x.nth 0)⁻¹ := rfl
@[simp] theorem nth_exp : x.exp.nth 0 = 1 := rfl
@[simp] theorem nth_log : x.log.nth 0 = 0 := rfl
@[simp] theorem slope_inv : x.inv.slope = -x.slope * x.inv * x.inv := slope_solve fun h => (Agree.refl.mul h).mul h
@[simp] theorem slope_exp : x.exp.slope = x.slope * x.exp := slope_solve Agree.refl.mul
@[simp] theorem slope_log : x.log.slope = x.slope * x.inv := rfl

theorem mul_inv (h : x.nth 0 ≠ 0) : x * x.inv = 1 := by
  have : x * x.inv + -const 1 = 0 :=
    eq_zero_of_slope (x := -x.slope * x.inv) (by simp; grind) (by simp; simp only [← zero_eq, ← one_eq]; grind)
  grind [one_eq]
theorem exp_add : (x + y).exp = x.exp * y.exp := by
  have : (x + y).exp + -(x.exp * y.exp) = 0 :=
    eq_zero_of_slope (x := x.slope + y.slope) (by simp; grind) (by simp; grind)
  grind
theorem log_mul (hx : x.nth 0 ≠ 0) (hy : y.nth 0 ≠ 0) : (x * y).log = x.log + y.log := by
  have := mul_inv hx; have := mul_inv hy; have := @mul_inv (x * y) (by simp; grind)
  exact eq_of_slope (by simp; grind) (by simp; grind)
theorem inv_const : (const c).inv = const c⁻¹ := eq_of_slope rfl (by simp; simp only [← zero_eq]; grind)
theorem exp_const : (const c).exp = const 1 := eq_of_slope rfl (by simp; simp only [← zero_eq]; grind)
theorem log_const : (const c).log = const 0 := eq_of_slope rfl (by simp; simp only [← zero_eq]; grind)
theorem const_inj : const c = const d ↔ c = d := ⟨congrArg (nth · 0), congrArg const⟩

instance : LE Series := ⟨fun x y => x.nth 0 ≤ y.nth 0⟩
instance : LT Series := ⟨fun x y => x.nth 0 < y.nth 0⟩
@[simp] theorem le_iff : x ≤ y ↔ x.nth 0 ≤ y.nth 0 := Iff.rfl
@[simp] theorem lt_iff : x < y ↔ x.nth 0 < y.nth 0 := Iff.rfl
end Series

open Series in
instance : Smooth Series where
  inv := inv
  grad := slope
  sg x := const (x.nth 0)
  log := Series.log
  exp := Series.exp
  decide_le x y := inferInstanceAs (Decidable (x.nth 0 ≤ y.nth 0))
  le_refl _ := Rat.le_refl
  le_trans _ _ _ := Rat.le_trans
  le_total _ _ := Rat.le_total
  lt_iff _ _ := by simp; grind
  add_le_left_iff _ := by simp; grind
  zero_lt_one := show (0 : Rat) < 1 by decide
  mul_lt_mul_of_pos_left := Rat.mul_lt_mul_of_pos_left
  mul_lt_mul_of_pos_right := Rat.mul_lt_mul_of_pos_right
  grad_add _ _ := rfl
  grad_mul _ _ := rfl
  grad_sg _ := slope_const
  sg_eq _ _ := by simp [const_inj]; grind
  sg_ring _ _ := ⟨const_add, const_mul, rfl⟩
  sg_inside _ := ⟨rfl, inv_const.symm, log_const.symm, exp_const.symm⟩
  mul_inv _ h := Series.mul_inv fun zero => h (congrArg const zero)
  log_laws _ _ hx hy := ⟨log_mul (Rat.ne_of_gt hx) (Rat.ne_of_gt hy), rfl⟩
  exp_laws _ _ := ⟨exp_add, slope_exp, exp_const⟩
end Symbpg.Example
