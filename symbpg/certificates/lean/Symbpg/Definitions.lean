/-!
# What the theorems mean

Every name and notation in a theorem's statement is defined here, in Lean alone, without Mathlib. The other files hold
proofs: they add no notation to statements, and their instances are all propositions.
-/
namespace Symbpg
open Lean.Grind Std

/-- The numbers: smooth real functions of θ, near the present θ. The theorems use only these laws of them.
`∇` is the derivative along one direction, any direction. `sg x`, the stopped gradient, is the constant with the present
value of `x`. `≤` compares present values. -/
class Smooth (K : Type) extends CommRing K, LE K, LT K, Inv K, IsLinearPreorder K, LawfulOrderLT K, OrderedRing K where
  (grad sg log exp : K → K)
  decide_le : DecidableLE K
  grad_add : ∀ x y, grad (x + y) = grad x + grad y
  grad_mul : ∀ x y, grad (x * y) = grad x * y + x * grad y
  grad_sg : ∀ x, grad (sg x) = 0
  sg_eq : ∀ x y, sg x = sg y ↔ x ≤ y ∧ y ≤ x
  sg_ring : ∀ x y, sg (x + y) = sg x + sg y ∧ sg (x * y) = sg x * sg y ∧ sg 1 = 1
  sg_inside : ∀ x, sg (sg x) = sg x ∧ sg x⁻¹ = (sg x)⁻¹ ∧ sg (log x) = log (sg x) ∧ sg (exp x) = exp (sg x)
  mul_inv : ∀ x, sg x ≠ 0 → x * x⁻¹ = 1
  log_laws : ∀ x y, 0 < x → 0 < y → log (x * y) = log x + log y ∧ grad (log x) = grad x * x⁻¹
  exp_laws : ∀ x y, exp (x + y) = exp x * exp y ∧ grad (exp x) = grad x * exp x ∧ exp 0 = 1
export Smooth (grad sg log exp)
variable {K : Type} [Smooth K]
prefix:max "∇" => grad
/-- Equal at the present θ. A plain `=` says more: equal for every θ near it. -/
notation:50 x:51 " ≐ " y:51 => sg x = sg y
/-- `x` does not depend on θ. -/
class Const (x : K) : Prop where eq : sg x = x
/-- `x` may be divided by. -/
def Nonzero (x : K) : Prop := sg x ≠ 0
/-- True of the reals. It stands apart as no rational example has it. -/
class ExpUndoesLog (K : Type) [Smooth K] : Prop where
  (exp_log : ∀ x : K, 0 < x → exp (log x) = x) (log_exp : ∀ x : K, log (exp x) = x)

instance : DecidableLE K := Smooth.decide_le
instance : DecidableLT K := fun x y => decidable_of_iff _ (LawfulOrderLT.lt_iff x y).symm
instance : IntCast K := Ring.intCast
instance : Div K := ⟨fun x y => x * y⁻¹⟩
instance : HPow K Int K := ⟨fun x n => if 0 ≤ n then x ^ n.toNat else x⁻¹ ^ (-n).toNat⟩
instance : Max K := ⟨fun x y => if x ≤ y then y else x⟩
instance : Min K := ⟨fun x y => if x ≤ y then x else y⟩
def abs (x : K) : K := max x (-x)
def indicator (p : Prop) [Decidable p] : K := if p then 1 else 0
def range (lo hi : Int) : List Int := (List.range (hi + 1 - lo).toNat).map fun k : Nat => lo + k
def sum (lo hi : Int) (f : Int → K) : K := ((range lo hi).map f).sum
def prod (lo hi : Int) (f : Int → K) : K := ((range lo hi).map f).foldr (· * ·) 1
def total {n : Nat} (f : Fin n → K) : K := ((List.finRange n).map f).sum
set_option hygiene false in macro "𝟙[" p:term "]" : term => `(indicator (K := K) $p)
/-- Both ends are included, and the sum is empty if `hi < lo`. -/
macro "∑ " t:ident " ∈ " lo:term:65 " … " hi:term:65 ", " x:term:67 : term => `(sum $lo $hi fun $t => $x)
macro "∏ " t:ident " ∈ " lo:term:65 " … " hi:term:65 ", " x:term:67 : term => `(prod $lo $hi fun $t => $x)
macro "∑ " u:ident " : " set:term ", " x:term:67 : term => `(total fun $u : $set => $x)

/-- A finite MDP with horizon `T` and discount `γ`. Taking `u` in `x` has the outcome `o` with probability `p x u o`,
and
an outcome is a reward with a next state. A terminal state is absorbing, pays 0, and is no start. -/
structure Model (K : Type) [Smooth K] where
  (lastState lastAction lastOutcome : Nat) (T : Int) (γ : K)
  start : Fin (lastState + 1) → K
  p : Fin (lastState + 1) → Fin (lastAction + 1) → Fin (lastOutcome + 1) → K
  reward : Fin (lastOutcome + 1) → K
  next : Fin (lastOutcome + 1) → Fin (lastState + 1)
  terminal : Fin (lastState + 1) → Bool
  const : Const γ ∧ (∀ x, Const (start x)) ∧ (∀ x u o, Const (p x u o)) ∧ ∀ o, Const (reward o)
  start_law : (∀ x, 0 ≤ start x) ∧ total start = 1
  p_law : ∀ x u, (∀ o, 0 ≤ p x u o) ∧ total (p x u) = 1
  absorbing : ∀ x, terminal x → start x = 0 ∧ ∀ u o, 0 < p x u o → next o = x ∧ reward o = 0
abbrev Model.State (M : Model K) := Fin (M.lastState + 1)
abbrev Model.Action (M : Model K) := Fin (M.lastAction + 1)
abbrev Model.Outcome (M : Model K) := Fin (M.lastOutcome + 1)
def Model.P (M : Model K) (y x : M.State) (u : M.Action) : K := ∑ o : M.Outcome, M.p x u o * 𝟙[M.next o = y]
def Model.meanReward (M : Model K) (x : M.State) (u : M.Action) : K := ∑ o : M.Outcome, M.p x u o * M.reward o

/-- `π u x` is the probability of the action `u` in the state `x`. It is uniform in a terminal state. -/
structure Policy (M : Model K) where
  pr : M.Action → M.State → K
  law : ∀ x, (∀ u, 0 < pr u x) ∧ ∑ u : M.Action, pr u x = 1
  uniform : ∀ u x, M.terminal x → pr u x = (∑ _u : M.Action, 1)⁻¹
variable {M : Model K}
instance : CoeFun (Policy M) fun _ => M.Action → M.State → K := ⟨Policy.pr⟩

/-- `ω.s t`, `ω.a t` and `ω.r t` are the state, the action and the reward that follows it. -/
structure Episode (M : Model K) where (s : Int → M.State) (a : Int → M.Action) (o : Int → M.Outcome)
def Episode.r (ω : Episode M) (t : Int) : K := M.reward (ω.o t)
abbrev History (M : Model K) := M.State × List (M.Action × K × M.State)
def Episode.history (ω : Episode M) (t : Int) : History M :=
  (ω.s 0, (range 0 (t - 1)).map fun k => (ω.a k, ω.r k, ω.s (k + 1)))
/-- It has a positive probability. -/
def Episode.Possible (ω : Episode M) : Prop := 0 < M.start (ω.s 0) ∧
  ∀ t, 0 ≤ t → t < M.T → 0 < M.p (ω.s t) (ω.a t) (ω.o t) ∧ ω.s (t + 1) = M.next (ω.o t)
def startingAt (x : M.State) (u : M.Action := 0) : Episode M := ⟨fun _ => x, fun _ => u, fun _ => 0⟩
def set {α : Type} (f : Int → α) (t : Int) (value : α) : Int → α := fun k => if k = t then value else f k

/-- A law takes a function to its mean. -/
abbrev Law (K α : Type) := (α → K) → K
macro "𝔼 " ω:ident " ∼ " law:term:61 ", " x:term:67 : term => `(($law) fun $ω => $x)
/-- An episode is drawn in stages: `s t` with the reward before it at stage `2t`, and `a t` at stage `2t + 1`. -/
def stage (π : Policy M) (n : Int) (ω : Episode M) : Law K (Episode M) := fun X =>
  if n = 0 then ∑ x : M.State, M.start x * X { ω with s := set ω.s 0 x }
  else if n % 2 = 1 then ∑ u : M.Action, π u (ω.s (n / 2)) * X { ω with a := set ω.a (n / 2) u }
  else ∑ o : M.Outcome, M.p (ω.s (n / 2 - 1)) (ω.a (n / 2 - 1)) o *
    X { ω with o := set ω.o (n / 2 - 1) o, s := set ω.s (n / 2) (M.next o) }
/-- Draws the stages after `lo`, up to `hi`, again. The rest of `ω` stays. -/
def redraw (π : Policy M) (lo hi : Int) (ω : Episode M) : Law K (Episode M) := fun X =>
  (range (lo + 1) hi).foldr (fun n rest ω => stage π n ω rest) X ω
def episode (π : Policy M) : Law K (Episode M) := redraw π (-1) (2 * M.T) (startingAt 0)
def afterState (π : Policy M) (ω : Episode M) (t : Int) : Law K (Episode M) := redraw π (2 * t) (2 * M.T) ω
def afterAction (π : Policy M) (ω : Episode M) (t : Int) : Law K (Episode M) := redraw π (2 * t + 1) (2 * M.T) ω
def newState (π : Policy M) (ω : Episode M) (t : Int) : Law K (Episode M) := redraw π (2 * t - 1) (2 * t) ω
def newAction (π : Policy M) (ω : Episode M) (t : Int) : Law K (Episode M) := redraw π (2 * t) (2 * t + 1) ω
def newSteps (π : Policy M) (ω : Episode M) (lo hi : Int) : Law K (Episode M) := redraw π (2 * lo) (2 * hi) ω
def given (π : Policy M) (event : Episode M → Prop) [DecidablePred event] : Law K (Episode M) := fun X =>
  (𝔼 ω ∼ episode π, 𝟙[event ω] * X ω) / 𝔼 ω ∼ episode π, 𝟙[event ω]
/-- `g 0` to `g (N - 1)`, each drawn from `law` by itself. -/
def independent (law : Law K (Episode M)) (N : Int) : Law K (Int → Episode M) := fun X =>
  (range 0 (N - 1)).foldr (fun i rest g => law fun ω => rest (set g i ω)) X fun _ => startingAt 0
def sharingStart (π : Policy M) (N : Int) : Law K (Int → Episode M) := fun X =>
  𝔼 ω ∼ newState π (startingAt 0) 0, independent (afterState π ω 0) N X

def score (π : Policy M) (ω : Episode M) (t : Int) : K := ∇(log (π (ω.a t) (ω.s t)))
def G (ω : Episode M) (t : Int) : K := ∑ k ∈ t … M.T - 1, M.γ ^ (k - t) * ω.r k
def J (π : Policy M) : K := 𝔼 ω ∼ episode π, G ω 0
def V (π : Policy M) (t : Int) (x : M.State) : K := 𝔼 ω ∼ afterState π (startingAt x) t, G ω t
def Q (π : Policy M) (t : Int) (x : M.State) (u : M.Action) : K := 𝔼 ω ∼ afterAction π (startingAt x u) t, G ω t
def A (π : Policy M) (t : Int) (x : M.State) (u : M.Action) : K := Q π t x u - V π t x
def variance {α : Type} (law : Law K α) (X : α → K) : K := (𝔼 ω ∼ law, X ω ^ 2) - law X ^ 2
end Symbpg
