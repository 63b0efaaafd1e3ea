import Symbpg.Tactic.Equations
import Symbpg.Rules.Bounds
/-!
Shows that the gap between the two sides of a bound is not negative.

For `𝔼[min c ρ * G] ≤ 𝔼[ρ * G]`, the gap is one mean, so it is enough that `ρ * G - min c ρ * G` is not negative on each
episode. In each case of the minimum, that is a sum of products of what is known not to be negative.
-/
namespace Symbpg.Tactic
open Lean Meta

def notNegative (x : Expr) : StepM Expr := do mkLE (← number 0) x
def isExtremum (e : Expr) : Bool := (e.isAppOfArity ``Max.max 4 || e.isAppOfArity ``Min.min 4) && !isAboutIndices e

/-- The atoms of a polynomial, and of the arguments of its maxima and minima. -/
partial def leaves (e : Expr) : List Expr :=
  (((reify e).run #[]).2.toList.flatMap fun atom =>
    if isExtremum atom then leaves atom.appFn!.appArg! ++ leaves atom.appArg! else [atom]).eraseDups

/-- A proof of `0 ≤ x`, and `x`. -/
abbrev Fact := Expr × Expr

def factsOf (h : Expr) : StepM (List Fact) := do
  let type ← tidy (← inferType h)
  let lemmas := if type.isAppOf ``LE.le || type.isAppOf ``GE.ge then [``gap_of_le]
    else if type.isAppOf ``LT.lt then [``gap_of_lt]
    else if type.isEq then [``gap_of_eq, ``gap_of_eq_rev] else []
  unless type.getArg! 0 == (← read).K && !lemmas.isEmpty do return []
  lemmas.mapM fun lemma => do
    let proof ← mkAppM lemma #[h]
    let gap := (← tidy (← inferType proof)).appArg!
    let new ← normalise gap
    return (← cite ``nonneg_of_eq [(`x, new.expr), (`y, gap), (`h, ← mkEqSymm (← new.getProof)), (`g, proof)], new.expr)

/-- The hypotheses, each at the values of its variables at which it speaks of one of the atoms. -/
def instances (atoms : List Expr) : StepM (List Expr) := do
  (← hypotheses).flatMapM fun (h, type) => do
    if !type.isForall then return if type.isApp then [h] else []
    unless type.getForallBody.isApp && type.getForallBody.getArg! 0 == (← read).K do return []
    atoms.filterMapM fun atom => withoutModifyingMCtx do
      let (_, _, body) ← forallMetaTelescope type
      unless ← (leaves body.appFn!.appArg! ++ leaves body.appArg!).anyM fun leaf =>
        pure leaf.hasExprMVar <&&> withReducibleAndInstances (isDefEq leaf atom) do
        return none
      byLemma? h (← instantiateMVars body)

/-- The squares that a sum of squares may be made of: `(2 k m + b)²` where the term is `k m² + b m + c`, and
`(k m ± √(k l) n)²` where it has `k m² + l n²`. -/
def squares (e : Expr) : StepM (List Fact) := do
  let all := monomials e
  let squared := all.filterMap fun | (k, [m, m']) => if m == m' && 0 < k then some (k, m) else none | _ => none
  let completed ← squared.mapM fun (k, m) => do
    let slope ← (all.filter (·.2.count m == 1)).mapM fun (c, rest) => do productOf ((← number c) :: rest.erase m)
    sumOf ((← times (← number (2 * k)) m) :: slope)
  let mixed ← squared.zipIdx.flatMapM fun ((k, m), place) => (squared.take place).flatMapM fun (l, n) => do
    let size := ((List.range 1000).find? fun size : Nat => k * l ≤ size * size).getD 1
    [(size : Int), -size].mapM fun c => do plus (← times (← number k) m) (← times (← number c) n)
  (completed ++ mixed).mapM fun root => do
    return (← cite ``mul_self_nonneg [(`x, root)], ← times root root)

def byLinearArithmetic (facts : List Fact) (gap : Expr) : OptionT StepM Expr := do
  let goal ← facts.foldrM (fun (_, x) rest => do mkArrow (← notNegative x) rest) (← notNegative gap)
  return mkAppN (← attempt (byTactic? goal (← `(tactic| grind (ematch := 2))))) (facts.map (·.1)).toArray

/-- Clears the divisors, and multiplies the facts in pairs. -/
partial def byProducts (facts : List Fact) (gap : Expr) : OptionT StepM Expr := byLinearArithmetic facts gap <|> do
  if let some (d, positive, product) ← OptionT.lift (withoutDivisor gap fun d => do mkLT (← number 0) d).run then
    let scaled ← cite ``nonneg_of_eq
      [(`x, ← times d gap), (`y, product.expr), (`h, ← product.getProof), (`g, ← byProducts facts product.expr)]
    return ← cite ``nonneg_of_scaled [(`x, gap), (`d, d), (`h, positive), (`g, scaled)]
  let degree (e : Expr) := ((monomials e).map (·.2.length)).max?.getD 0
  let products ← facts.zipIdx.flatMapM fun ((h, x), place) =>
    ((facts.drop place).filter (degree x + degree ·.2 ≤ degree gap)).mapM fun (g, y) =>
      return (← cite ``mul_nonneg [(`x, x), (`y, y), (`h, h), (`g, g)], ← times x y)
  byLinearArithmetic (facts ++ products ++ (← squares gap)) gap

/-- Tells the cases of each maximum and minimum apart. -/
partial def caseByCase (facts : List Fact) (gap : Expr) : OptionT StepM Expr := do
  let some extremum := (gap :: facts.map (·.2)).findSome? fun e => ((reify e).run #[]).2.find? isExtremum
    | byProducts facts gap
  let claim ← facts.foldrM (fun (_, x) rest => do mkArrow (← notNegative x) rest) (← notNegative gap)
  let motive := Expr.lam `m (← read).K (← kabstract claim extremum) .default
  let lemma := if extremum.isAppOf ``Max.max then ``max_cases else ``min_cases
  let split ← mkAppM lemma #[motive, extremum.appFn!.appArg!, extremum.appArg!]
  let case (split : Expr) : OptionT StepM Expr := attempt do
    forallTelescope (← tidy (← inferType split).bindingDomain!) fun hs goal => OptionT.run do
      let facts ← hs.toList.mapM fun h => return (h, (← inferType h).appArg!)
      return split.app (← mkLambdaFVars hs (← caseByCase facts goal.appArg!))
  return mkAppN (← case (← case split)) (facts.map (·.1)).toArray

mutual
partial def showNonneg (known : List Fact) (e : Expr) : OptionT StepM Expr := do
  let gap ← normalise e
  let proof ← attempt (prove? (← notNegative gap.expr)) <|> gathered gap.expr <|> arithmetic known gap.expr
  cite ``nonneg_of_eq [(`x, e), (`y, gap.expr), (`h, ← gap.getProof), (`g, proof)]

/-- Writes the term as one sum or mean, and looks at its body. -/
partial def gathered (gap : Expr) : OptionT StepM Expr := do
  let whole ← gather gap
  let lemma := if isTotal whole then ``total_nonneg else if whole.isAppOf ``sum then ``sum_nonneg else ``mean_nonneg
  let (arguments, _, conclusion) ← forallMetaTelescope (← inferType (mkConst lemma))
  guard (← isDefEq conclusion (← notNegative whole))
  for argument in arguments do
    unless ← argument.mvarId!.isAssigned do
      let premise ← tidy (← inferType argument)
      argument.mvarId!.assign (← attempt <| if !premise.isForall then prove? premise else
        forallTelescope premise fun xs body => OptionT.run do mkLambdaFVars xs (← showNonneg [] body.appArg!))
  cite ``nonneg_of_eq [(`x, gap), (`y, whole), (`h, ← attempt (proveEqual? gap whole)),
    (`g, ← instantiateMVars (mkAppN (mkConst lemma) arguments))]

partial def arithmetic (known : List Fact) (gap : Expr) : OptionT StepM Expr := do
  let atoms := leaves gap
  let one ← number 1
  let signs ← OptionT.lift <| atoms.filterMapM fun atom => OptionT.run <|
    (do attempt (prove? (← notNegative atom))) <|> do guard (atom != gap); gathered atom
  let caps ← OptionT.lift <| atoms.filterMapM fun atom => OptionT.run <|
    [``holds_le_one, ``policy_le_one, ``pow_le_one].firstM fun lemma => do
      attempt (byLemma? (mkConst lemma) (← mkLE atom one))
  let facts := known ++ (← OptionT.lift <| (signs ++ caps ++ (← instances atoms)).flatMapM factsOf)
  let isRelevant (fact : Fact) := (leaves fact.2).any atoms.contains
  caseByCase ((facts.filter isRelevant).eraseDupsBy (·.2 == ·.2)) gap
end

/-- Cauchy and Schwarz for each mean that is squared, and the means of what is assumed of every episode. -/
def factsOfMeans (e : Expr) : StepM (List Fact) := do
  let squared := (parts e fun part =>
    part.isAppOfArity ``HPow.hPow 6 || part.isAppOfArity ``variance 5).filter (!·.hasLooseBVars)
  let means := squared.map fun part => if part.isAppOf ``variance then part.appFn!.appArg!.app part.appArg!
    else part.appFn!.appArg!
  let always := (← hypotheses).filterMap fun (_, type) => match type with
    | .forallE _ _ (.forallE _ possible body _) _ =>
      if possible.isAppOf ``Episode.Possible && body.isAppOf ``LE.le then some (body.lowerLooseBVars 1 1) else none
    | _ => none
  means.eraseDups.flatMapM fun mean => do
    let mean ← tidy (← deltaExpand mean [``J, ``episode, ``afterState, ``afterAction].contains)
    unless mean.isAppOfArity ``redraw 8 && mean.appArg!.isLambda do return []
    let function (body : Expr) := Expr.lam `w mean.appArg!.bindingDomain! body .default
    let all := factors mean.appArg!.bindingBody!
    let splits := (all, []) :: if all.length < 2 then [] else all.map fun factor => ([factor], all.erase factor)
    let inequalities ← splits.filterMapM fun (f, g) => do
      let applied ← mkAppM ``cauchy_schwarz #[mean.appFn!, function (← productOf f), function (← productOf g)]
      return (← prove? (← tidy (← inferType applied).bindingDomain!)).map applied.app
    let gaps ← always.mapM fun bound => do plus bound.appArg! ((← read).neg.app bound.appFn!.appArg!)
    let bodies := gaps ++ (← gaps.flatMapM fun x => gaps.mapM (times x))
    let assumed ← bodies.filterMapM fun body => (showNonneg [] (mean.appFn!.app (function body))).run
    (inequalities ++ assumed).flatMapM factsOf

partial def proveBound? (a b : Expr) : StepM (Option Expr) := OptionT.run do
  let gap ← mkSub b a
  let plainly : OptionT StepM Expr := do
    cite ``le_of_gap [(`x, a), (`y, b), (`h, ← showNonneg (← factsOfMeans gap) gap)]
  let bySize : OptionT StepM Expr := do
    guard (a.isAppOf ``abs)
    mkAppM ``abs_le #[← attempt (proveBound? a.appArg! b), ← attempt (proveBound? ((← read).neg.app a.appArg!) b)]
  -- Multiplying out would hide a square.
  let asWritten : OptionT StepM Expr := do
    let left ← byRing gap (← sumOf (← (monomials gap).mapM fun (c, all) => do productOf ((← number c) :: all)))
    let nonneg ← attempt (prove? (← notNegative left.expr))
    cite ``le_of_gap [(`x, a), (`y, b),
      (`h, ← cite ``nonneg_of_eq [(`x, gap), (`y, left.expr), (`h, ← left.getProof), (`g, nonneg)])]
  asWritten <|> bySize <|> plainly <|> attempt (using_ [.values, .tower, .distribution] plainly.run)
end Symbpg.Tactic
