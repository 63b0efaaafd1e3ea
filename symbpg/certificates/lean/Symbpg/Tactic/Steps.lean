import Symbpg.Tactic.Bounds
/-! `rule NAME` closes one step of a proof, by the lemmas of the rule that the step cites. -/
namespace Symbpg.Tactic
open Lean Meta

/-- For each rule, the families of lemmas to try in turn. The other rules are arithmetic. -/
def attemptsFor (rule : Name) : List (List Family) :=
  match rule with
  | `definition => [[], [.tower], [.tower, .values], [.tower, .averages]]
  | `tower | `known_factor | `markov => [[.tower], [.tower, .values], [.tower, .averages]]
  | `score_function => [[.gradient], [.gradient, .tower, .scores]]
  | `zero_mean_score => [[.tower, .scores]]
  | `total_probability => [[.tower, .averages]]
  | `bellman => [[.tower, .averages, .bellman], [.tower, .values]]
  | `change_of_measure => [[.tower, .measure], [.tower, .measure, .averages]]
  | `independence | `symmetry => [[.groups, .tower]]
  | `terminal_state => [[.terminal]]
  | _ => [[], [.ends]]

def bounds : List Name :=
  [`monotonicity, `square, `triangle, `jensen, `cauchy_schwarz, `holder, `contraction, `hypothesis, `lemma]

/-- Every family, for a step that makes more than one move. -/
def everything : List (List Family) :=
  let common := [Family.tower, .gradient, .measure, .groups, .terminal]
  [.values :: .scores :: common, .averages :: common, .bellman :: .averages :: common, .values :: .averages :: common]

def settingOf (K goal : Expr) : MetaM Setting := do
  let smooth ← synthInstance (.app (mkConst ``Smooth) K)
  let one ← mkNumeral K 1
  let facts ← hypotheses
  let mentions (names : List Name) (e : Expr) := (e.find? fun part => names.any part.isConstOf).isSome
  let fixed := facts.filterMap fun (h, type) => do
    let (kind, a, b) ← type.eq?
    guard (a.isFVar || a.isAppOf ``Model.T || a.isAppOf ``Model.γ)
    guard (!b.hasAnyFVar fun id => mkFVar id != K && mkFVar id != smooth)
    return (h, kind, a, b)
  return {
    K, smooth, ring := ← synthInstance (.app (.const ``Grind.CommRing [0]) K)
    add := (← mkAdd one one).appFn!.appFn!, mul := (← mkMul one one).appFn!.appFn!
    neg := (← mkAppM ``Neg.neg #[one]).appFn!, numeral := one.appArg!.appFn!
    firstBound := (← getLCtx).numIndices
    sizes := fixed.filterMap fun (_, kind, a, b) => if kind == Int.mkType then b.int?.map (a, ·) else none
    equations := (fixed.filterMap fun (h, kind, _, _) => if kind == K then some h else none).toArray
    needsSupport := mentions [``given, ``Model.terminal, ``Model.P, ``Model.start] goal ||
      facts.any fun (_, type) => type.isForall && mentions [``Episode.Possible] type }

/-- Restates the hypotheses in the form that side conditions have. -/
def withFacts (action : StepM (Option Expr)) : StepM (Option Expr) := do
  let mut facts := #[]
  for (h, type) in ← hypotheses do
    let body := type.getForallBody
    if type.isAppOf ``Episode.Possible then facts := facts.push (← mkAppM ``Episode.Possible.upTo #[h])
    if [``Nonzero, ``LT.lt, ``LE.le].any body.isAppOf && !isAboutIndices body then
      facts := facts ++ (← forallTelescope type fun xs body => do
        let atPresent ← if body.isAppOf ``Nonzero then pure #[← mkAppM ``nonzero_sg #[mkAppN h xs]] else pure #[]
        (atPresent.push (mkAppN h xs)).filterMapM fun proof => do
          let new ← inArguments (← inferType proof)
          if new.expr == body then return none
          return some (← mkLambdaFVars xs (← mkExpectedTypeHint (← new.mkEqMP proof) new.expr)))
  withLocalDeclsDND (← facts.mapM fun fact => return (`fact, ← inferType fact)) fun hs => do
    (← action).mapM fun proof => return mkAppN (← mkLambdaFVars hs proof) facts

/-- Whether it may be equal to something at the present θ and not near it. -/
def readsPresent (e : Expr) : Bool :=
  (e.find? fun part => [``Smooth.sg, ``Policy.frozen, ``Max.max, ``Min.min, ``abs].any part.isConstOf).isSome

/-- The equations that are assumed: as they are written, turned around, and multiplied out. -/
def equationsAssumed : StepM (List (Array Expr)) := do
  let K := (← read).K
  let assumed := (← hypotheses).filter fun (_, type) => type.getForallBody.eq?.any (·.1 == K)
  let restated (change : Expr → Expr → Expr → StepM Expr) := assumed.toArray.mapM fun (h, type) =>
    forallTelescope type fun xs body => do mkLambdaFVars xs (← change (mkAppN h xs) body.appFn!.appArg! body.appArg!)
  let multiplied (families : List Family) := restated fun h a b => using_ families do
    let (a, b) := (← normalise a, ← normalise b)
    mkExpectedTypeHint (← mkEqTrans (← mkEqSymm (← a.getProof)) (← mkEqTrans h (← b.getProof))) (← mkEq a.expr b.expr)
  if assumed.isEmpty then return []
  let asWritten ← restated fun h _ _ => pure h
  return [asWritten ++ (← multiplied []), ← restated fun h _ _ => mkEqSymm h, ← multiplied [.distribution]]

partial def proveStep? (claim : Expr) (rule : Name) : StepM (Option Expr) := OptionT.run do
  let (a, b) := (claim.appFn!.appArg!, claim.appArg!)
  if claim.isAppOf ``GE.ge then return ← attempt (proveStep? (← mkLE b a) rule)
  if claim.isAppOf ``LE.le then
    let equal : OptionT StepM Expr := do
      let same ← mkEq (← mkAppM ``Smooth.sg #[a]) (← mkAppM ``Smooth.sg #[b])
      mkAppM ``le_of_sg_eq #[← attempt (proveStep? same rule)]
    return ← if bounds.contains rule then attempt (proveBound? a b) <|> equal else equal <|> attempt (proveBound? a b)
  let own := attemptsFor rule
  let isSame := a.isAppOf ``Smooth.sg && b.isAppOf ``Smooth.sg &&
    !(a.appArg! :: b.appArg! :: (← hypotheses).map (·.2)).any readsPresent
  let by_ (fallback : List (List Family)) : OptionT StepM Expr := do
    if isSame then mkCongrArg a.appFn! (← attempt (proveEqual? a.appArg! b.appArg! own fallback))
      else attempt (proveEqual? a b own fallback)
  let assuming (fallback : List (List Family)) : OptionT StepM Expr := do
    (← equationsAssumed).firstM fun equations => attempt <|
      withReader (fun setting => { setting with equations := setting.equations ++ equations }) (by_ fallback).run
  if rule == `hypothesis || rule == `lemma then assuming [] <|> by_ everything <|> assuming everything
  else by_ everything <|> assuming everything

elab "rule " name:ident : tactic => Elab.Tactic.liftMetaFinishingTactic fun goal => do
  let claim := (← instantiateMVars (← goal.getType)).cleanupAnnotations
  let setting ← settingOf (claim.getArg! 0) claim
  let some proof ← (withFacts (proveStep? claim name.getId)).run setting
    | throwError "the rule {name.getId} does not close this step"
  goal.assign proof
end Symbpg.Tactic
