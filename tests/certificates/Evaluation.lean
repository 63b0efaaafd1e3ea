import Symbpg.Definitions
/-!
Runs printed statements on one small model. It proves nothing: the laws of these numbers are left open, they keep only
three derivatives, and `log` and `exp` are rounded. `Symbpg.Example` has lawful numbers, which are too slow for this.
-/
open Symbpg

/-- The first Taylor coefficients in θ. Those that are missing are 0. -/
structure Jet where terms : List Rat

namespace Jet
def now (x : Jet) : Rat := x.terms.headD 0
def of (c : Rat) : Jet := ⟨[c]⟩
def ofDerivatives (ds : List Rat) : Jet := ⟨List.zipWith (· / ·) ds [1, 1, 2, 6]⟩
def plus : List Rat → List Rat → List Rat
  | x :: xs, y :: ys => (x + y) :: plus xs ys
  | [], rest | rest, [] => rest
def times : List Rat → List Rat → List Rat
  | [], _ => []
  | [x], ys => if x = 0 then [] else ys.map (x * ·)
  | x :: xs, ys => (plus (ys.map (x * ·)) (0 :: times xs ys)).take 4
def add (x y : Jet) : Jet := ⟨plus x.terms y.terms⟩
def mul (x y : Jet) : Jet := ⟨times x.terms y.terms⟩
/-- A function of `x`, from its Taylor coefficients at the present value of `x`. -/
def compose (x : Jet) (coefficients : List Rat) : Jet :=
  if x.terms.length < 2 then ⟨coefficients.take 1⟩
  else coefficients.foldr (fun c rest => (of c).add (mul ⟨0 :: x.terms.tail⟩ rest)) ⟨[]⟩
def rounded (f : Float → Float) (x : Rat) : Rat :=
  let (mantissa, exponent) := (f (Float.ofInt (x * 2 ^ 60).floor / 2 ^ 60)).frExp
  (mantissa * 2 ^ 53).toInt64.toInt * (2 : Rat) ^ (exponent - 53)
end Jet

open Jet in
instance : Smooth Jet := by
  refine' {
    add := add, mul := mul, neg := mul (of (-1)), sub := fun x y => add x (mul (of (-1)) y)
    natCast := ⟨fun n => of n⟩, intCast := ⟨fun n => of n⟩, ofNat := fun n => ⟨of n⟩
    nsmul := ⟨fun n => mul (of n)⟩, zsmul := ⟨fun n => mul (of n)⟩, npow := ⟨fun x n => n.repeat (mul x) (of 1)⟩
    le := fun x y => x.now ≤ y.now, lt := fun x y => x.now < y.now
    decide_le := fun x y => inferInstanceAs (Decidable (x.now ≤ y.now))
    inv := fun x => let i := x.now⁻¹; x.compose [i, -i ^ 2, i ^ 3, -i ^ 4]
    log := fun x => let i := x.now⁻¹; x.compose [rounded Float.log x.now, i, -i ^ 2 / 2, i ^ 3 / 3]
    exp := fun x => let e := rounded Float.exp x.now; x.compose [e, e, e / 2, e / 6]
    grad := fun x => ⟨List.zipWith (· * ·) x.terms.tail [1, 2, 3]⟩
    sg := fun x => of x.now
    one_mul := _, right_distrib := _, mul_zero := _, ofNat_succ := _, intCast_neg := _, .. }
  all_goals sorry

/-! ## Hypotheses are tested at the values that `Values` lists -/

/-- In the value and the first derivative. -/
instance : DecidableEq Jet := fun x y =>
  decidable_of_iff (x.now = y.now ∧ x.terms.getD 1 0 = y.terms.getD 1 0) sorry
instance (x : Jet) : Decidable (Const x) := decidable_of_iff (sg x = x) ⟨(⟨·⟩), (·.eq)⟩
instance (x : Jet) : Decidable (Nonzero x) := by unfold Nonzero; infer_instance

class Values (α : Type) where all : List α
instance {α} {p : α → Prop} [Values α] [DecidablePred p] : Decidable (∀ x, p x) :=
  decidable_of_iff (Values.all.all fun x => p x) sorry
instance {n} : Values (Fin n) := ⟨List.finRange n⟩
instance : Values Int := ⟨range (-1) 5⟩
instance : Values Jet := ⟨[.of 2, ⟨[1, 3]⟩]⟩

def lists {α} (items : List α) : Nat → List (List α)
  | 0 => [[]]
  | n + 1 => items.flatMap fun item => (lists items n).map (item :: ·)
def nth {α} (items : List α) (other : α) (t : Int) : α := if t < 0 then other else items.getD t.toNat other

variable {M : Model Jet}
instance (ω : Episode M) : Decidable ω.Possible := by unfold Episode.Possible; infer_instance
/-- Impossible ones too, so that a hypothesis or a statement which forgets to leave them out is seen to differ. -/
instance : Values (Episode M) where
  all := Values.all.flatMap fun start => (lists Values.all M.T.toNat).flatMap fun actions =>
    (lists Values.all M.T.toNat).map fun outcomes => ⟨nth (start :: outcomes.map M.next) 0, nth actions 0, nth outcomes 0⟩
instance : Values (History M) := ⟨(Values.all.take 4).map fun ω : Episode M => ω.history 1⟩
def groups (M : Model Jet) (size : Nat) : List (Int → Episode M) :=
  (lists (Values.all.filter (·.Possible)) size).map (nth · (startingAt 0))

/-! ## Arbitrary functions, as `Polynomials` in `evaluation.py` has them -/

class Numbers (α : Type) where list : α → List Jet
instance : Numbers Jet := ⟨fun x => [x]⟩
instance : Numbers Int := ⟨fun t => [.of t]⟩
instance {n} : Numbers (Fin n) := ⟨fun x => [.of x.val]⟩
instance {α β} [Numbers α] [Numbers β] : Numbers (α × β) := ⟨fun (x, y) => Numbers.list x ++ Numbers.list y⟩
instance {α} [Numbers α] : Numbers (List α) := ⟨(·.flatMap Numbers.list)⟩
instance : Numbers (Episode M) := ⟨fun ω => Numbers.list (ω.history M.T)⟩

def code {α} [Numbers α] (x : α) : Jet :=
  match Numbers.list x with
  | [one] => one
  | many => many.foldl (fun total next => 2 * total + next + 1) 0
def polynomial (slope sum : Jet) : Jet := sum * sum + slope * sum

/-! ## What is printed -/

/-- The sides of a relation, the smaller first. There is no instance for one that Lean takes to be between integers. -/
class Sides (p : Prop) where (sign : String) (left right : Jet)
instance (x y : Jet) : Sides (x = y) := ⟨"=", x, y⟩
instance (x y : Jet) : Sides (x ≤ y) := ⟨"≤", x, y⟩

def report (place : List (List Jet)) (p : Prop) [sides : Sides p] : IO Unit :=
  let words (xs : List Jet) := " ".intercalate (xs.map (toString ·.now))
  IO.println (";".intercalate (sides.sign :: words [sides.left, sides.right] :: place.map words))
