import Symbpg.Tactic.Conditions
/-! Where the lemmas about sums, products and cases apply. -/
namespace Symbpg.Tactic
open Lean Meta

def isIndexBinder (e : Expr) : Bool := e.isAppOfArity ``sum 5 || e.isAppOfArity ``when 4
def isTotal (e : Expr) : Bool := e.isAppOfArity ``total 4
def isMean (e : Expr) : Bool :=
  e.isAppOfArity ``redraw 8 || e.isAppOfArity ``conditional 6 || e.isAppOfArity ``independent 6

/-- The conditions of the cases in a nest of sums. -/
partial def conditions (e : Expr) : List Expr :=
  if !isIndexBinder e then [] else
    (if e.isAppOf ``when then [e.getArg! 2] else []) ++ conditions e.appArg!.bindingBody!

partial def vanishes (e : Expr) : StepM Rewrite := do
  if !isIndexBinder e then return { expr := e }
  if let some zero ← (rewrite ``when_false e).run then return zero
  (← rewriteBody e fun _ body => vanishes body).andThen fun e =>
    return (← (rewrite ``Linear.zero e [(`L, e.appFn!)]).run).getD { expr := e }

/-- A sum with a case that only one index meets is that one term. -/
def singleTerm (e lo hi : Expr) : Rule := attempt <| withLocalDeclD `i Int.mkType fun i => OptionT.run do
  let body := e.appArg!.beta #[i]
  let only ← (conditions body).firstM fun p => do
    let some (_, a, b) := p.eq? | failure
    guard !p.hasLooseBVars
    let some value := ((← affine a).sub (← affine b)).solve? i | failure
    return value.toExpr
  let elsewhere := mkAnd (mkAnd (mkIntLE lo i) (mkIntLE i hi)) (mkNot (mkIntEq i only))
  let h ← attempt <| withLocalDeclD `h elsewhere fun h => do
    let zero ← vanishes body
    if zero.expr.int? == some 0 then return some (← mkLambdaFVars #[i, h] (← zero.getProof)) else return none
  let proof ← cite ``sum_single [(`lo, lo), (`hi, hi), (`f, e.appArg!), (`e, only), (`h, h)]
  rewritten e (← tidy (← inferType proof).appArg!) proof

/-- Takes off an end: of a short sum or product, or of one that is longer than another. -/
def endRules (e lo hi : Expr) (empty first last : Name) : Rule := rewrite empty e <|> do
  let (lo, hi) := (← affine lo, ← affine hi)
  if (hi.sub lo).constant?.any (· < 4) then return ← rewrite last e
  needs .ends
  let isPassedBy (limits : List Expr) (gap : Affine → Affine) : StepM Bool :=
    limits.anyM fun limit => return (gap (← affine limit)).constant?.any (0 < ·)
  (do guard (← isPassedBy (← read).starts (·.sub lo)); rewrite first e)
    <|> do guard (← isPassedBy (← read).ends hi.sub); rewrite last e

def sumRules (e lo hi : Expr) : Rule :=
  (do guard !e.appArg!.bindingBody!.hasLooseBVars; rewrite ``sum_const e) <|> singleTerm e lo hi <|> do
    let inner := e.appArg!.bindingBody!
    if inner.isAppOf ``Int.cast then return ← rewrite ``sum_of_indices e
    guard (inner.isAppOf ``sum && !inner.appArg!.hasLooseBVars)
    rewriteFirst [``sum_of_tails, ``sum_of_heads] e

def caseRules (e p : Expr) : Rule := rewrite ``when_true e <|> do
  -- A group's mean would tell the cases apart again.
  guard (p.isAppOf ``Not && (e.find? (·.isAppOf ``independent)).isNone)
  rewrite ``when_not e

/-- The one factor by which a sum over states or actions can be done: a weight, or an indicator of one value. -/
def summedFactor? (x : Expr) (all : List Expr) : Option Expr :=
  let reading := all.filter (·.containsFVar x.fvarId!)
  let isPoint (factor : Expr) := factor.isAppOf ``holds && factor.appArg!.eq?.any fun (_, a, b) =>
    a == x && !b.containsFVar x.fvarId! || b == x && !a.containsFVar x.fvarId!
  let rec isWeight : Nat → Expr → Bool
    | 0, _ => false
    | fuel + 1, e =>
      if e.isAppOf ``Smooth.grad || e.isAppOf ``Smooth.sg then isWeight fuel e.appArg!
      else [(``Policy.pr, 4), (``Model.p, 5), (``Model.P, 3), (``Model.start, 3)].any fun (name, place) =>
        e.isAppOf name && e.getArg! place == x
  reading.find? isPoint <|> match reading with
    | [weight] => if isWeight 8 weight then some weight else none
    | _ => none

/-- A mean that has that factor. -/
def summedMean? (x : Expr) (all : List Expr) : Option Expr := all.find? fun mean =>
  mean.isAppOf ``redraw && mean.appArg!.isLambda && !mean.appFn!.containsFVar x.fvarId! &&
    (summedFactor? x (factors mean.appArg!.bindingBody! ++ all.erase mean)).isSome

def totalRules (e : Expr) : Rule := withFactors e fun x all => do
  if let some factor := summedFactor? x all then
    return ← (← putFirst e x [factor]).thenBy (rewriteFirst [``total_point, ``total_point_left, ``total_weights])
  let some mean := summedMean? x all | failure
  (← putFirst e x [mean]).thenBy (rewrite ``total_inside_mean)

/-- Whether two sums over states or actions should change places: one that can be done goes inside, and the others are
in the order in which the body mentions them. -/
partial def isOutOfOrder (e : Expr) : MetaM Bool := go e #[] where
  go (e : Expr) (xs : Array Expr) : MetaM Bool :=
    if isTotal e then withLocalDeclD `x e.appArg!.bindingDomain! fun x => go (e.appArg!.beta #[x]) (xs.push x)
    else
      let all := factors e
      let canBeDone (x : Expr) := (summedFactor? x all <|> summedMean? x all).isSome
      let mentions := (collectFVars {} e).fvarIds
      return canBeDone xs[0]! || !canBeDone xs[1]! && mentions.idxOf xs[1]!.fvarId! < mentions.idxOf xs[0]!.fvarId!
end Symbpg.Tactic
