import Symbpg.Tactic.Conditions
/-!
Where the lemmas about means apply. The body of each mean is a product.

In `𝔼[r k * score t]` with `k < t`, the last thing read is `a t`. Averaging over it leaves `∑ u, ∇π(u | s t)`, which
is 0.
-/
namespace Symbpg.Tactic
open Lean Meta

/-- A part of an episode that a term reads. -/
structure Reading where
  term : Expr
  /-- The stage at which it is drawn. -/
  stage : Affine
  /-- Whether it is one state, action or outcome, and so can be replaced by a variable. -/
  isSingle : Bool

partial def readings (ω e : Expr) : StepM (List Reading) := do
  unless e.containsFVar ω.fvarId! do return []
  let at_ (episode time : Expr) (offset : Int) (isSingle := true) : StepM (List Reading) := do
    let stage := ((← affine time).scale 2).shift offset
    return if episode == ω then [⟨e, stage, isSingle⟩] else []
  let inside := e.getAppArgs.toList.flatMapM (readings ω)
  match_expr e with
  | Episode.s _ _ _ episode time => if episode == ω then at_ episode time 0 else inside
  | Episode.a _ _ _ episode time => if episode == ω then at_ episode time 1 else inside
  | Episode.o _ _ _ episode time => at_ episode time 2
  | Episode.history _ _ _ episode time => at_ episode time 0 false
  | redraw _ _ _ _ lo _ episode _ => if episode == ω then return [⟨e, ← affine lo, false⟩] else inside
  | _ =>
    if e.isAppOf ``prod || e.isAppOf ``sum then
      return (← readings ω (e.appArg!.beta #[e.appFn!.appArg!])).map ({ · with isSingle := false })
    if e.isLambda then readings ω e.bindingBody! else inside

def knownFactors (e lo hi : Expr) : Rule := withFactors e fun w all => do
  let (lo, hi) := (← affine lo, ← affine hi)
  let isHeld (reading : Reading) :=
    surelyLe reading.stage lo <||> pure reading.isSingle <&&> surelyLe (hi.shift 1) reading.stage
  let isWhole := lo.constant? == some (-1) && e.appFn!.appArg!.isAppOf ``startingAt
  let known ← OptionT.lift <| all.filterM fun factor => do
    pure (!factor.containsFVar w.fvarId!) <||> pure (!isWhole) <&&> (← readings w factor).allM isHeld
  guard !known.isEmpty
  (← putFirst e w known).thenBy (rewrite ``known_factor)

def towerRule (e π : Expr) : Rule := withFactors e fun w all => do
  let inner := all.filter fun factor => factor.isAppOfArity ``redraw 8 && factor.getArg! 3 == π && factor.getArg! 6 == w
  -- Of two means given the same past, neither is preferred, so both stay.
  let isAlone (mean : Expr) := (inner.filter (·.getArg! 4 == mean.getArg! 4)).length == 1
  let first (lemma : Name) (mean : Expr) : Rule := do (← putFirst e w [mean]).thenBy (rewrite lemma)
  let hasLater (mean : Expr) : StepM Bool := do
    (← (all.erase mean).flatMapM (readings w)).anyM fun reading => do
      surelyLe ((← affine (mean.getArg! 4)).shift 1) reading.stage
  (inner.filter isAlone).firstM (first ``tower) <|> rewrite ``compose e
    <|> (all.filter (·.isAppOf ``conditional)).firstM (first ``conditional_tower)
    <|> inner.firstM fun mean => do guard (← hasLater mean); first ``tower_inwards mean

partial def isOfPolicy (e : Expr) : Bool :=
  e.isAppOf ``Policy.pr || [``Smooth.grad, ``Smooth.sg, ``Inv.inv].any e.isAppOf && isOfPolicy e.appArg!

/-- Averages over what `stage` draws, if nothing later is read. If that is open, it tells the cases apart. -/
def averageOver (e w : Expr) (all : List Reading) (stage : Affine) : Rule := do
  let orders ← all.mapM fun reading => do
    let order ← OptionT.lift <| compare? reading.stage stage
    guard (order != some .gt && (order != some .eq || reading.isSingle))
    return (reading, order)
  let drawn := orders.filterMap fun (reading, order) => if order == some .eq then some reading.term else none
  let body := e.appArg!.beta #[w]
  unless ← uses .averages do
    guard ((factors body).all fun factor => isOfPolicy factor || (factor.find? drawn.contains).isNone)
  if let some (reading, _) := orders.find? (·.2.isNone) then return ← threeCases reading.stage stage e
  let some time := (stage.shift (-1)).divide? 2 | failure
  let model := e.getAppArgs[:3].toArray
  let (lemma, parts) :=
    if stage.constant? == some 0 then (``average_start, [(``Episode.s, toExpr (0 : Int))])
    else if stage.offset % 2 = 1 then (``average_action, [(``Episode.a, time.toExpr)])
    else (``average_outcome, [(``Episode.o, time.toExpr), (``Episode.s, mkIntAdd time.toExpr (toExpr (1 : Int)))])
  let values := parts.toArray.map fun (part, time) => mkAppN (mkConst part) (model ++ #[w, time])
  let types ← values.mapM fun value => return (`x, ← inferType value)
  let H ← OptionT.lift <| withLocalDeclsDND types fun xs => mkLambdaFVars (#[w] ++ xs) <| body.replace fun part =>
    if drawn.contains part then (parts.findIdx? (part.isAppOf ·.1)).map (xs[·]!) else none
  let respelt ← rewriteBody e fun v old => do
    let new := H.beta (#[v] ++ values.map (·.replaceFVar w v))
    let some proof ← same? old new | return { expr := old }
    rewritten old new proof
  respelt.thenBy (rewrite lemma · [(`t, time.toExpr), (`H, H)])

def average (e lo hi : Expr) : Rule := withFactors e fun w all => do
  let (lo, hi) := (← affine lo, ← affine hi)
  let parts ← all.flatMapM (readings w ·)
  let averages ← uses .averages
  -- Going back from a state would never end, so it stops at the earliest time that the step reads.
  let isWanted (earliest : Int) (part : Reading) := part.isSingle && (part.term.isAppOf ``Episode.a ||
    averages && (part.term.isAppOf ``Episode.o || part.stage.offset > 2 * earliest ||
      (part.stage.sub lo).constant?.any (· ≤ 12)))
  ((parts.filter (isWanted (← read).earliest)).map (·.stage)).eraseDups.firstM fun stage => do
    guard (← surelyLe (lo.shift 1) stage <&&> surelyLe stage hi)
    averageOver e w parts stage

def changeOfMeasure (e μ : Expr) : Rule := withFactors e fun w all =>
  (all.filter (·.isAppOf ``prod)).firstM fun ratios => do
    let some target := ratios.find? fun part => part.isAppOfArity ``Policy.pr 4 && part.appArg! != μ | failure
    let respelt ← putFirst e w [ratios]
    respelt.thenBy (rewrite ``change_of_measure · [(`π, target.appArg!)]) <|> do
      let stages := (← (all.erase ratios).flatMapM (readings w ·)).map (·.stage)
      ((← affine (ratios.getArg! 2)) :: stages.filterMap (·.shift 1 |>.divide? 2)).firstM fun t => do
        guard (t != (← affine (ratios.getArg! 3)).shift 1)
        respelt.thenBy (rewrite ``later_ratios · [(`π, target.appArg!), (`t, t.toExpr)])

def meanRules (e : Expr) : Rule := do
  let_expr redraw K smooth M π lo hi ω _ := e | failure
  let horizon ← affine (mkIntMul (toExpr (2 : Int)) (mkApp3 (mkConst ``Model.T) K smooth M))
  let conditioning : Rule := do
    needs .tower
    let isFromState := ω.isAppOf ``startingAt && ω.appFn!.appArg!.isAppOf ``Episode.s
    (do guard isFromState; rewriteFirst [``markov_state, ``markov_action] e)
      <|> knownFactors e lo hi <|> towerRule e π
      <|> (do guard (lo.int? == some (-1) && !ω.isAppOf ``startingAt); rewrite ``forget_start e)
      <|> (do guard ((← affine hi) != horizon); rewrite ``to_the_horizon e)
  let constant : Rule := withFactors e fun w all => do
    if all.isEmpty then return ← rewrite ``redraw_const e
    let free := all.filter (!·.containsFVar w.fvarId!)
    guard !free.isEmpty
    (← putFirst e w free).thenBy (rewrite ``known_factor)
  constant <|> conditioning <|> (do needs .measure; changeOfMeasure e π)
    <|> (do guard (← uses .scores <||> uses .averages); average e lo hi)

def conditionalRules (e : Expr) : Rule := do
  needs .tower
  rewriteFirst [``given_state, ``given_state_action, ``conditional_const] e <|> withFactors e fun w all => do
    let given := (operands' ((e.getArg! 4).beta #[w])).filterMap fun event => event.eq?.map (·.2)
    let fill (factor : Expr) := factor.replace (given.lookup ·)
    let known := all.filter fun factor => !(fill factor).containsFVar w.fvarId!
    guard !known.isEmpty
    (← putFirst e w known).thenBy (rewrite ``conditional_known · [(`c, fill (← productOf known))])
where operands' (p : Expr) : List Expr := match p with
  | .app (.app (.const ``And _) a) b => a :: operands' b
  | _ => [p]

/-- The numbers of the rollouts that a term reads. -/
partial def rollouts (g e : Expr) : List Expr :=
  match e with
  | .app f a => if f == g then [a] else if e.containsFVar g.fvarId! then rollouts g f ++ rollouts g a else []
  | .lam _ _ body _ => rollouts g body
  | _ => []

def groupRules (e : Expr) : Rule := rewrite ``independent_const e <|> withFactors e fun g all => do
  needs .groups
  let numbers := (all.flatMap (rollouts g)).eraseDups
  guard (numbers.all (!·.hasLooseBVars))
  let i :: others := numbers | failure
  let mut same := [i]
  for k in others do
    if ← isShown (mkIntEq i k) then same := k :: same
    else if !(← isShown (mkNot (mkIntEq i k))) then return ← rewrite ``two_cases e [(`p, mkIntEq i k)]
  let own := all.filter fun factor => (rollouts g factor).any same.contains
  guard (own.all fun factor => (rollouts g factor).all same.contains)
  let product ← productOf own
  let X ← OptionT.lift <| withLocalDeclD `ω (← inferType (g.app i)) fun ω =>
    mkLambdaFVars #[ω] (product.replace fun part => if part.isApp && part.appFn! == g then some ω else none)
  let respelt ← (← putFirst e g own).andThen (rewriteBody · fun g body => do
    let (old, new) := (body.appFn!.appArg!, X.beta #[g.app i])
    let some proof ← same? old new | return { expr := body }
    both body (← rewritten old new proof) { expr := body.appArg! })
  respelt.thenBy (rewrite ``independence · [(`i, i), (`X, X)])
end Symbpg.Tactic
