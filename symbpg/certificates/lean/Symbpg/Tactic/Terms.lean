import Lean.Elab.Tactic.Omega.Frontend
import Lean.Elab.Tactic.Meta
import Lean.Meta.Tactic.Delta
import Lean.Meta.Sym.Arith.ToExpr
import Symbpg.Definitions
/-!
The tactics' view of terms: indices, arithmetic and binders.

Nothing in this folder is trusted. It only builds proofs from the lemmas in `Rules`, and Lean's kernel checks them.
-/
namespace Symbpg.Tactic
open Lean Meta

/-- A family of lemmas that a step may use, beside those of arithmetic and calculus. -/
inductive Family
  | tower | scores | averages | values | bellman | gradient | measure | groups | terminal
  /-- A sum or a product gives up its first or last term, if another one lacks it. -/
  | ends
  /-- Sums are multiplied out. -/
  | distribution
  /-- `γ ^ 0` and `γ ^ 1` stay powers, so that they match `γ ^ k`. -/
  | powers
  /-- Like factors are put in the order of their times. -/
  | order
  deriving BEq

structure Setting where
  (K smooth ring : Expr)
  (add mul neg numeral : Expr)
  families : List Family := []
  /-- The variables before this one are the theorem's own. -/
  firstBound : Nat
  /-- What is raised to an index. -/
  bases : Array Expr := #[]
  /-- Indices that a hypothesis fixes, as `T = 2` does. -/
  sizes : List (Expr × Int) := []
  /-- Hypotheses that rewrite, from left to right. -/
  equations : Array Expr := #[]
  /-- Whether it matters that a mean sees only possible episodes. -/
  needsSupport : Bool := false
  /-- The least offset of a time at which the step reads its episode, and the greatest at which it reads a value. -/
  (earliest latest : Int := 0)
  /-- The limits of the step's sums and products. -/
  (starts ends : List Expr := [])

abbrev StepM := ReaderT Setting MetaM
abbrev Rewrite := Simp.Result

def uses (family : Family) : StepM Bool := return (← read).families.contains family
def using_ {α} (families : List Family) : StepM α → StepM α :=
  withReader fun s => { s with families := families ++ s.families }

def _root_.Lean.Meta.Simp.Result.andThen (first : Rewrite) (next : Expr → StepM Rewrite) : StepM Rewrite := do
  first.mkEqTrans (← next first.expr)
def rewritten (old new proof : Expr) : StepM Rewrite :=
  return { expr := new, proof? := mkExpectedPropHint proof (mkApp3 (.const ``Eq [1]) (← read).K old new) }

/-- A lemma at the arguments with these names. Only the kernel checks their types. -/
def cite (lemma : Name) (arguments : List (Name × Expr)) : StepM Expr := do
  let mut type := (← getConstInfo lemma).type
  let mut given := #[]
  let { K, smooth, .. } ← read
  while type.isForall do
    let domain := type.bindingDomain!
    let argument ← match ((`K, K) :: arguments).lookup type.bindingName! with
      | some argument => pure argument
      | none => if domain.isAppOf ``Smooth then pure smooth else synthInstance (domain.instantiateRev given)
    given := given.push argument
    type := type.bindingBody!
  return mkAppN (mkConst lemma) given

def head (e : Expr) : Name := e.getAppFn.constName?.getD .anonymous

def byTactic? (goal : Expr) (tactic : Syntax) : MetaM (Option Expr) := observing? do
  let proof ← mkFreshExprSyntheticOpaqueMVar goal
  let (left, _) ← Elab.runTactic proof.mvarId! tactic { errToSorry := false }
  guard left.isEmpty
  instantiateMVars proof

/-! ## Indices -/

def omega? (goal : Expr) : MetaM (Option Expr) := observing? do
  let proof ← mkFreshExprSyntheticOpaqueMVar goal
  if let some absurd ← proof.mvarId!.falseOrByContra then
    absurd.withContext do Elab.Tactic.Omega.omega (← getLocalHyps).toList absurd
  instantiateMVars proof

def isShown (goal : Expr) : MetaM Bool := return (← omega? goal).isSome

def isIndex (variables : LocalContext) (e : Expr) : Bool :=
  match e with
  | .fvar id => (variables.find? id).any (·.type.isConstOf ``Int)
  | .app .. => match e.getAppFn with
    | .const name _ => name == ``Model.T || (e.getArg! 0).isConstOf ``Int &&
        [``HAdd.hAdd, ``OfNat.ofNat, ``HMul.hMul, ``Neg.neg, ``HSub.hSub, ``HDiv.hDiv, ``Max.max,
          ``Min.min].contains name
    | _ => false
  | _ => false

partial def isAboutIndices (p : Expr) : Bool :=
  match_expr p with
  | And a b => isAboutIndices a && isAboutIndices b
  | Or a b => isAboutIndices a && isAboutIndices b
  | Not a => isAboutIndices a
  | True => true
  | False => true
  | _ => p.isApp && (p.getArg! 0).isConstOf ``Int

/-- `Σ coefficient * atom + offset`, with the atoms sorted. -/
structure Affine where
  terms : List (Expr × Int) := []
  offset : Int := 0
  deriving Inhabited, BEq

namespace Affine
def coefficient (a : Affine) (atom : Expr) : Int := (a.terms.lookup atom).getD 0
def scale (a : Affine) (c : Int) : Affine := if c = 0 then {} else ⟨a.terms.map fun (x, k) => (x, c * k), c * a.offset⟩
def add (a b : Affine) : Affine :=
  let terms := a.terms.map (fun (x, k) => (x, k + b.coefficient x)) ++ b.terms.filter (a.coefficient ·.1 = 0)
  ⟨(terms.filter (·.2 != 0)).mergeSort (!·.1.quickLt ·.1) , a.offset + b.offset⟩
def sub (a b : Affine) : Affine := a.add (b.scale (-1))
def shift (a : Affine) (c : Int) : Affine := { a with offset := a.offset + c }
def constant? (a : Affine) : Option Int := if a.terms.isEmpty then some a.offset else none
/-- Rounded down, if every coefficient is a multiple of `c`. -/
def divide? (a : Affine) (c : Int) : Option Affine :=
  if a.terms.all (·.2 % c = 0) then some ⟨a.terms.map fun (x, k) => (x, k / c), a.offset / c⟩ else none
/-- The value of `atom` at which it is 0. -/
def solve? (a : Affine) (atom : Expr) : Option Affine := do
  let c := a.coefficient atom
  guard (c != 0 && a.offset % c = 0)
  return (Affine.mk [(atom, 1)] 0).sub (← a.divide? c)
def toExpr (a : Affine) : Expr :=
  let sorted := a.terms.mergeSort fun x y => !y.1.lt x.1
  let terms := sorted.map fun (x, k) => if k = 1 then x else mkIntMul (Lean.toExpr k) x
  match terms ++ if a.offset = 0 then [] else [Lean.toExpr a.offset] with
  | [] => Lean.toExpr (0 : Int)
  | first :: others => others.foldl mkIntAdd first
end Affine

partial def affine (e : Expr) : StepM Affine := do
  if let some value := e.int? then return { offset := value }
  let atom : Affine := match (← read).sizes.lookup e with
    | some value => { offset := value }
    | none => { terms := [(e, 1)] }
  match_expr e with
  | HAdd.hAdd _ _ _ _ a b => return (← affine a).add (← affine b)
  | HSub.hSub _ _ _ _ a b => return (← affine a).sub (← affine b)
  | Neg.neg _ _ a => return (← affine a).scale (-1)
  | HMul.hMul _ _ _ _ a b =>
    let (a, b) := (← affine a, ← affine b)
    return ((a.constant?.map b.scale) <|> b.constant?.map a.scale).getD atom
  | HDiv.hDiv _ _ _ _ a b => return ((← affine b).constant?.bind (← affine a).divide?).getD atom
  | _ => return atom

def surelyLe (a b : Affine) : StepM Bool := do
  if let some gap := (b.sub a).constant? then return 0 ≤ gap
  isShown (mkIntLE a.toExpr b.toExpr)

/-- `none` if the hypotheses leave it open. -/
def compare? (a b : Affine) : StepM (Option Ordering) := do
  if ← surelyLe (a.shift 1) b then return some .lt
  if ← surelyLe (b.shift 1) a then return some .gt
  return if ← surelyLe a b <&&> surelyLe b a then some .eq else none

/-! ## Arithmetic -/

def plus (a b : Expr) : StepM Expr := return mkApp2 (← read).add a b
def times (a b : Expr) : StepM Expr := return mkApp2 (← read).mul a b
def number (c : Int) : StepM Expr := do
  let { K, numeral, neg, .. } ← read
  let digits := mkRawNatLit c.natAbs
  let size := mkApp3 (.const ``OfNat.ofNat [0]) K digits (numeral.app digits)
  return if c < 0 then neg.app size else size
def joined (join : Expr → Expr → StepM Expr) (empty : Int) : List Expr → StepM Expr
  | [] => number empty
  | [last] => pure last
  | first :: others => do join first (← joined join empty others)
def productOf := joined times 1
def sumOf := joined plus 0

partial def operands (operator : Name) (e : Expr) : List Expr :=
  if e.isAppOfArity operator 6 then operands operator e.appFn!.appArg! ++ operands operator e.appArg! else [e]
def factors (e : Expr) : List Expr := (operands ``HMul.hMul e).filter (·.int? != some 1)
def summands (e : Expr) : List Expr := (operands ``HAdd.hAdd e).filter (·.int? != some 0)

def isArithmetic (e : Expr) : Bool :=
  match e.getAppFn with
  | .const name _ => [``HMul.hMul, ``HAdd.hAdd, ``OfNat.ofNat, ``Neg.neg, ``HSub.hSub].contains name ||
      name == ``HPow.hPow && (e.getArg! 1).isConstOf ``Nat
  | _ => false

/-- The term as a polynomial in its atoms, which the state collects. -/
partial def reify (e : Expr) : StateM (Array Expr) Grind.CommRing.Expr := do
  if !isArithmetic e then
    if let some known := (← get).idxOf? e then return .var known
    return ← modifyGet fun atoms => (.var atoms.size, atoms.push e)
  match_expr (meta := false) e with
  | HMul.hMul _ _ _ _ a b => return .mul (← reify a) (← reify b)
  | HAdd.hAdd _ _ _ _ a b => return .add (← reify a) (← reify b)
  | HSub.hSub _ _ _ _ a b => return .sub (← reify a) (← reify b)
  | Neg.neg _ _ a => return .neg (← reify a)
  | HPow.hPow _ _ _ _ a k => return .pow (← reify a) (k.nat?.getD 0)
  | _ => return .num (e.int?.getD 0)

/-- Its monomials, each with its coefficient. -/
def monomials (e : Expr) : List (Int × List Expr) :=
  let (polynomial, atoms) := (reify e).run #[]
  let rec powers : Grind.CommRing.Mon → List Expr
    | .unit => []
    | .mult power rest => List.replicate power.k atoms[power.x]! ++ powers rest
  let rec terms : Grind.CommRing.Poly → List (Int × List Expr)
    | .num c => if c = 0 then [] else [(c, [])]
    | .add c monomial rest => (c, powers monomial) :: terms rest
  terms polynomial.toPoly

theorem same_polynomial {R : Type} [Grind.CommRing R] (atoms : RArray R) (a b : Grind.CommRing.Expr)
    (h : a.toPoly_k.beq' b.toPoly_k = true) : a.denote atoms = b.denote atoms :=
  Grind.CommRing.Expr.eq_of_toPoly_eq atoms a b (by simpa using h)

def byRingOf? (type ring a b : Expr) : MetaM (Option Expr) := do
  let ((left, right), atoms) := (do return (← reify a, ← reify b) : StateM _ _).run #[]
  unless left.toPoly == right.toPoly do return none
  let table ← (RArray.ofArray (atoms.push a) (by simp)).toExpr type id
  let proof := mkApp6 (mkConst ``same_polynomial) type ring table (toExpr left) (toExpr right) eagerReflBoolTrue
  return mkExpectedPropHint proof (mkApp3 (.const ``Eq [1]) type a b)

/-- `a = b`, where both are the same polynomial. -/
def byRing (a b : Expr) : StepM Rewrite := do
  if a == b then return { expr := b }
  let some proof ← byRingOf? (← read).K (← read).ring a b
    | throwError "not the same polynomial:{indentExpr a}{indentExpr b}"
  return { expr := b, proof? := proof }

def sameIndex? (a b : Expr) : MetaM (Option Expr) := do
  if let some proof ← byRingOf? Int.mkType (← synthInstance (.app (.const ``Grind.CommRing [0]) Int.mkType)) a b then
    return proof
  omega? (mkIntEq a b)

/-- Rewrites both operands of `+` or `*`. -/
def both (e : Expr) (left right : Rewrite) : StepM Rewrite := do
  Simp.mkCongr (← Simp.mkCongrArg e.appFn!.appFn! left) right

def mapOperands (change : Expr → StepM Rewrite) (e : Expr) : StepM Rewrite := do
  match_expr e with
  | OfNat.ofNat _ _ _ => return { expr := e }
  | Neg.neg _ _ a => Simp.mkCongrArg e.appFn! (← change a)
  | HPow.hPow _ _ _ _ a k => both e (← change a) { expr := k }
  | _ => both e (← change e.appFn!.appArg!) (← change e.appArg!)

partial def mapAtoms (change : Expr → StepM Rewrite) (e : Expr) : StepM Rewrite :=
  if isArithmetic e then mapOperands (mapAtoms change) e else change e

/-- A number that no binder can hold on to, such as `(N - 1)⁻¹`. It stands in front, with the coefficient. -/
partial def isScalar (e : Expr) : StepM Bool := do
  let { firstBound, bases, .. } ← read
  let variables ← getLCtx
  let rec closed (e : Expr) : Bool :=
    if let .fvar id := e then (variables.get! id).index < firstBound
    else if e.isAppOf ``Model.T || e.isAppOf ``Model.γ || e.isAppOf ``OfNat.ofNat then true
    else if e.isAppOf ``Inv.inv || e.isAppOf ``Int.cast || e.isAppOf ``Neg.neg then closed e.appArg!
    else (e.isAppOf ``HAdd.hAdd || e.isAppOf ``HMul.hMul) && closed e.appArg! && closed e.appFn!.appArg!
  return (factors e).all fun factor => closed factor && !bases.contains factor

/-! ## Shapes -/

/-- Replaces each index that no binder of the term itself has a part in, from left to right. -/
partial def mapSlots {m} [Monad m] (isSlot : Expr → Bool) (change : Expr → m Expr) (e : Expr) : m Expr :=
  have : Inhabited (m Expr) := ⟨pure e⟩
  if isSlot e then if e.hasLooseBVars then pure e else change e
  else match e with
    | .app (.app f a) b => do
      let isOperator := f.isAppOfArity ``HMul.hMul 4 || f.isAppOfArity ``HAdd.hAdd 4
      let f ← if isOperator then pure f else mapSlots isSlot change f
      return mkApp2 f (← mapSlots isSlot change a) (← mapSlots isSlot change b)
    | .app f a => return .app (← mapSlots isSlot change f) (← mapSlots isSlot change a)
    | .lam name type body info => return .lam name type (← mapSlots isSlot change body) info
    | _ => pure e

def blankSlot : Expr := .lit (.strVal "index")

/-- The term with its indices left blank, and those indices. -/
def shape (e : Expr) : MetaM (Expr × Array Expr) := do
  let blank (slot : Expr) : StateM (Array Expr) Expr := modifyGet fun slots => (blankSlot, slots.push slot)
  return (mapSlots (isIndex (← getLCtx)) blank e).run #[]
end Symbpg.Tactic
