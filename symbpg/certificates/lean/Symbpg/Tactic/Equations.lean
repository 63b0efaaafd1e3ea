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
  let ranges := parts e fun part => part.isAppOfArity ``sum 5 || part.isAppOfArity ``prod 5
  let limits (place : Nat) := (ranges.map (·.getArg! place)).filter (!·.hasLooseBVars)
  let (earliest, latest) := (read.min?.getD 0, valued.max?.getD 0)
  withReader ({ · with earliest, latest, starts := limits 2, ends := limits 3 }) action

/-- The term as one sum or mean, if each of its monomials has that. A mean takes in constants too, and a sum takes in
multiples of its length. -/
def gather (e : Expr) : OptionT StepM Expr := do
  let all := monomials e
  let some binder := (all.flatMap (·.2)).find? fun atom => isMean atom || isIndexBinder atom || isTotal atom | failure
  let isOwn (atom : Expr) := atom.isApp && atom.appFn! == binder.appFn!
  let count ← if !binder.isAppOf ``sum then number 1 else do
    let length := ((← affine (binder.getArg! 3)).sub (← affine (binder.getArg! 2))).shift 1
    pure (← normalise (← mkAppOptM ``Int.cast #[(← read).K, none, length.toExpr])).expr
  let terms ← all.mapM fun (c, rest) => do
    guard ((rest.filter isOwn).length == 1 || !rest.any isOwn && (isMean binder || rest.contains count))
    let rest := if rest.any isOwn then rest else rest.erase count
    productOf ((← number c) :: rest.map fun atom => if isOwn atom then atom.appArg!.bindingBody! else atom)
  return binder.appFn!.app (.lam `x binder.appArg!.bindingDomain! (← sumOf terms) .default)

def isZero (r : Rewrite) : Bool := r.expr.int? == some 0
def unlessZero (r : Rewrite) (next : Expr → StepM Rewrite) : StepM Rewrite :=
  if isZero r then pure r else r.andThen next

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

/-- Multiplies the sums out, and tries each list of families in turn on the terms that are left. -/
def byFamilies (attempts : List (List Family)) (e : Expr) : Rule := do
  let bases ← basesOf e
  attempt <| withReader ({ · with bases }) <| using_ [.distribution] do
    let opened ← normalise e
    let mut tried : List Expr := []
    for families in attempts do
      let applied ← if families.isEmpty then pure opened
        else unlessZero opened fun e => withTimesOf e (using_ families (normalise e))
      if tried.contains applied.expr then continue
      tried := applied.expr :: tried
      let more := (← basesOf applied.expr).filter (!bases.contains ·)
      let result ← withReader ({ · with bases := bases ++ more }) do
        unlessZero (← if more.isEmpty then pure applied else applied.andThen normalise) counted
      if isZero result then return some result
      trace[Meta.debug] "left over: {applied.expr}"
    return none

/-- Leaves inverses, maxima, minima and indicators to `grind`. -/
def byCases (e : Expr) : Rule := do
  let assumed ← (← read).equations.toList.filterM fun h => return !(← inferType h).isForall
  guard (!assumed.isEmpty ||
    (((reify e).run #[]).2.any fun atom => [``Inv.inv, ``Max.max, ``Min.min, ``holds].any atom.isAppOf))
  return ⟨← number 0, ← attempt (byArithmetic? (← mkEq e (← number 0)) assumed), true⟩

/-- Shows that a term is 0 where a step changed it: without the factors that all its monomials share, and inside the
sums and means that they all have. -/
partial def whereItDiffers (finish : Expr → Rule) (e : Expr) (isInside := false) : Rule := do
  let zero ← number 0
  let all := monomials e
  let (_, first) :: _ := all | byRing e zero
  if let some common := first.find? fun factor => all.all (·.2.contains factor) && all.length > 1 then
    let rest ← expand (← sumOf (← all.mapM fun (c, own) => do productOf ((← number c) :: own.erase common)))
    let product ← times common rest.expr
    let inner ← whereItDiffers finish rest.expr true
    return ← (← (← byRing e product).mkEqTrans (← both product { expr := common } inner)).andThen (byRing · zero)
  let inside : Rule := do
    let whole ← gather e
    let body ← rewriteBody whole fun _ body => do
      let new ← normalise body
      new.mkEqTrans ((← (whereItDiffers finish new.expr true).run).getD { expr := new.expr })
    guard (body.expr.appArg!.bindingBody! == zero)
    let gap ← normalise (← mkSub e whole)
    guard (isZero gap)
    let same ← rewritten e whole (← cite ``eq_of_sub [(`x, e), (`y, whole), (`h, ← gap.getProof)])
    (← same.mkEqTrans body).andThen (linearBy ``Linear.zero · [])
  inside <|> do guard isInside; finish e

/-- A divisor of the term that has the property, a proof of that, and the product of the two without the division. -/
def withoutDivisor (e : Expr) (property : Expr → StepM Expr) : OptionT StepM (Expr × Expr × Rewrite) := do
  let all := monomials e
  (all.flatMap (·.2)).eraseDups.firstM fun inverse => do
    guard (inverse.isAppOf ``Inv.inv)
    let d := inverse.appArg!
    let proof ← attempt (prove? (← property d))
    let new ← sumOf (← all.mapM fun (c, rest) => do
      productOf ((← number c) :: if rest.contains inverse then rest.erase inverse else d :: rest))
    return (d, proof, ← rewritten (← times d e) new (← attempt (byArithmetic? (← mkEq (← times d e) new))))

partial def cleared (finish : Expr → Rule) (e : Expr) : Rule := do
  let (d, nonzero, product) ← withoutDivisor e fun d => mkAppM ``Nonzero #[d]
  let zero ← (← product.andThen normalise).thenBy fun e => cleared finish e <|> finish e
  rewritten e zero.expr (← cite ``zero_of_scaled [(`x, e), (`y, d), (`h, nonzero), (`g, ← zero.getProof)])

def proveEqual? (a b : Expr) (attempts fallback : List (List Family) := []) : StepM (Option Expr) := OptionT.run do
  let closed ← normalise (← mkSub a b)
  let plain := attempts.takeWhile (·.all (· == .ends))
  let close (e : Expr) : Rule :=
    (do guard !plain.isEmpty; whereItDiffers (fun e => byFamilies plain e <|> byCases e) e)
      <|> byFamilies attempts e <|> byCases e <|> cleared (byFamilies attempts) e <|> byFamilies fallback e
      <|> whereItDiffers (fun e => byCases e <|> byFamilies [[], [.terminal]] e) e
  let result ← if isZero closed then pure closed else closed.thenBy close
  cite ``eq_of_sub [(`x, a), (`y, b), (`h, ← result.getProof)]
end Symbpg.Tactic
