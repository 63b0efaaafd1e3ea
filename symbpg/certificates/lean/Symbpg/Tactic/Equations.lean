import Symbpg.Tactic.Counting
/-!
Proves an equation: multiplies out the difference of its two sides, applies a rule's lemmas to the terms that do not
cancel, and counts what is left.
-/
namespace Symbpg.Tactic
open Lean Meta

partial def parts (e : Expr) (wanted : Expr → Bool) : List Expr :=
  (if wanted e then [e] else []) ++ match e with
    | .app .. => e.getAppArgs.toList.flatMap (parts · wanted)
    | .lam _ _ body _ => parts body wanted
    | _ => []

/-- The constants that the term raises to an index. -/
def basesOf (e : Expr) : StepM (Array Expr) := do
  let powers := parts e fun part => part.isAppOfArity ``HPow.hPow 6 && (part.getArg! 1).isConstOf ``Int
  let bases := (powers.flatMap fun power => factors power.appFn!.appArg!).eraseDups
  return (bases.filter fun base => base.isFVar || base.isAppOf ``Model.γ).toArray

def withTimesOf {α} (e : Expr) (action : StepM α) : StepM α := do
  let offsets (place : Nat) (size : Nat) (name : Name) : StepM (List Int) :=
    (parts e (·.isAppOfArity name size)).mapM fun part => return (← affine (part.getArg! place)).offset
  let read ← [``Episode.s, ``Episode.a, ``Episode.o].flatMapM (offsets 4 5)
  let valued := (← offsets 4 6 ``V) ++ (← offsets 4 7 ``Q).map (· + 1)
  withReader ({ · with earliest := read.min?.getD 0, latest := valued.max?.getD 0 }) action

/-- The term as one sum or mean, if each of its monomials has that. A mean takes in constants too. -/
def gather (e : Expr) : OptionT StepM Expr := do
  let all := monomials e
  let some binder := (all.flatMap (·.2)).find? fun atom => isMean atom || isIndexBinder atom || isTotal atom | failure
  let isOwn (atom : Expr) := atom.isApp && atom.appFn! == binder.appFn!
  guard (all.all fun (_, rest) => (rest.filter isOwn).length == 1 || isMean binder && !rest.any isOwn)
  let terms ← all.mapM fun (c, rest) => do
    productOf ((← number c) :: rest.map fun atom => if isOwn atom then atom.appArg!.bindingBody! else atom)
  return binder.appFn!.app (.lam `x binder.appArg!.bindingDomain! (← sumOf terms) .default)

def isZero (r : Rewrite) : Bool := r.expr.int? == some 0
def unlessZero (r : Rewrite) (next : Expr → StepM Rewrite) : StepM Rewrite := if isZero r then pure r else r.andThen next

/-- Shows that a multiplied-out term is 0, by counting its terms. -/
def counted (e : Expr) : StepM Rewrite := do
  let bases := (← read).bases.toList.filter fun base => (e.find? (· == base)).isSome
  let ones ← bases.mapM fun base => mkAppM ``HPow.hPow #[base, toExpr (0 : Int)]
  let withOnes ← times (← productOf ones) e
  let unit ← (← both withOnes (← normalise withOnes.appFn!.appArg!) { expr := e }).andThen (byRing · e)
  using_ [.powers] do
    let padded ← (← rewritten e withOnes (← mkEqSymm (← unit.getProof))).andThen expand
    let left ← unlessZero padded collect
    unlessZero left fun e => do
      let ordered ← using_ [.order] (normalise e)
      if ordered.expr == e then return ordered
      unlessZero ordered (using_ [.order] <| collect ·)

/-- Tells the cases of maxima, minima and indicators apart, inside the sums and means that all its terms share. -/
partial def byCases (e : Expr) : Rule := do
  let zero ← number 0
  let assumed ← (← read).equations.toList.filterM fun h => return !(← inferType h).isForall
  (do return ⟨zero, ← attempt (byArithmetic? (← mkEq e zero) assumed), true⟩) <|> do
    let whole ← gather e
    let backwards ← (← normalise (← mkSub e whole)).thenBy fun left => do guard (left == zero); return { expr := left }
    let inside ← rewriteBody whole fun _ body => do
      let new ← normalise body
      if isZero new then return new
      new.mkEqTrans ((← (byCases new.expr).run).getD { expr := new.expr })
    guard (inside.expr.appArg!.bindingBody! == zero)
    let same ← rewritten e whole (← cite ``eq_of_sub [(`x, e), (`y, whole), (`h, ← backwards.getProof)])
    (← same.mkEqTrans inside).andThen (linearBy ``Linear.zero · [])

/-- Proves `difference = 0`, or gives what the first attempt leaves over. -/
def showZero (difference : Expr) (attempts : List (List Family)) : StepM Rewrite := do
  let closed ← normalise difference
  if isZero closed then return closed
  let bases ← basesOf closed.expr
  withReader ({ · with bases }) <| using_ [.distribution] do
    let opened ← closed.andThen normalise
    let mut tried : List Rewrite := []
    for families in attempts do
      let applied ← if families.isEmpty then pure opened else unlessZero opened fun e => withTimesOf e (using_ families (normalise e))
      if tried.any (·.expr == applied.expr) then continue
      let bases := bases ++ (← basesOf applied.expr).filter (!bases.contains ·)
      let result ← withReader ({ · with bases }) do
        unlessZero (← if bases == (← basesOf closed.expr) then pure applied else applied.andThen normalise) counted
      if isZero result then return result
      tried := tried ++ [applied]
    for applied in tried do
      if let some zero ← (byCases applied.expr).run then return ← applied.mkEqTrans zero
    trace[Meta.debug] "left over: {tried.map (·.expr)}"
    return tried.headD opened

def proveEqual? (a b : Expr) (attempts : List (List Family)) : StepM (Option Expr) := do
  let left ← showZero (← mkSub a b) attempts
  unless isZero left do return none
  cite ``eq_of_sub [(`x, a), (`y, b), (`h, ← left.getProof)]
end Symbpg.Tactic
