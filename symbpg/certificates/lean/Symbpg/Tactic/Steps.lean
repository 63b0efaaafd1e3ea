import Symbpg.Tactic.Counting
/-!
One tactic for each rule that a step of a proof may cite. It multiplies out the difference of the step's two sides,
applies the rule's lemmas to the terms that do not cancel, and counts what is left.
-/
namespace Symbpg.Tactic
open Lean Meta

partial def parts (e : Expr) (wanted : Expr → Bool) : List Expr :=
  (if wanted e then [e] else []) ++ match e with
    | .app .. => e.getAppArgs.toList.flatMap (parts · wanted)
    | .lam _ _ body _ => parts body wanted
    | _ => []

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

/-- Every family, for a step that makes more than one move. -/
def everything : List (List Family) :=
  let common := [Family.tower, .gradient, .measure, .groups, .terminal, .hypotheses]
  [.values :: .scores :: common, .averages :: common, .bellman :: .averages :: common, .values :: .averages :: common]

/-- The hypotheses that are equations between numbers. -/
def equationsAssumed : StepM (Array Expr) := do
  let K := (← read).K
  return ((← hypotheses).filterMap fun (h, type) => if type.getForallBody.eq?.any (·.1 == K) then some h else none).toArray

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
      if let some proof ← byArithmetic? (← mkEq applied.expr (← number 0)) then
        return ← applied.mkEqTrans { expr := ← number 0, proof? := proof }
    return tried.headD opened

/-- Restates the hypotheses about signs and possible episodes in the form that side conditions have. -/
def withFacts (action : StepM Expr) : StepM Expr := do
  let mut facts := #[]
  for (h, type) in ← hypotheses do
    if type.isAppOf ``Episode.Possible then facts := facts.push (← mkAppM ``Episode.Possible.upTo #[h])
    let isSign := [``Nonzero, ``LT.lt, ``LE.le].any type.getForallBody.isAppOf && !isAboutIndices type.getForallBody
    if isSign then
      facts := facts ++ (← forallTelescope type fun xs body => do
        (← inArguments body).proof?.toArray.mapM fun same => do mkLambdaFVars xs (← mkEqMP same (mkAppN h xs)))
  withLocalDeclsDND (← facts.mapM fun fact => return (`fact, ← inferType fact)) fun hs => do
    return mkAppN (← mkLambdaFVars hs (← action)) facts

/-- Whether it may be equal to something at the present θ and not near it. -/
def readsPresent (e : Expr) : Bool :=
  (e.find? fun part => [``Smooth.sg, ``Policy.frozen, ``Max.max, ``Min.min, ``abs].any part.isConstOf).isSome

partial def proveEqual (a b : Expr) (attempts : List (List Family)) : StepM Expr := do
  if a.isAppOf ``Smooth.sg && b.isAppOf ``Smooth.sg && !(a.appArg! :: b.appArg! :: (← hypotheses).map (·.2)).any readsPresent then
    return ← mkCongrArg a.appFn! (← proveEqual a.appArg! b.appArg! attempts)
  let left ← showZero (← mkSub a b) attempts
  unless isZero left do throwError "the rule leaves this of the difference between the two sides:{indentExpr left.expr}"
  cite ``eq_of_sub [(`x, a), (`y, b), (`h, ← left.getProof)]

def step (attempts : List (List Family)) : Elab.Tactic.TacticM Unit := Elab.Tactic.liftMetaFinishingTactic fun goal => do
  let claim := (← instantiateMVars (← goal.getType)).cleanupAnnotations
  let some (K, a, b) := claim.eq? | throwError "the step is not an equation"
  goal.assign (← (withFacts (proveEqual a b (attempts ++ everything))).run (← settingOf K claim))

/-- For each rule, the families of lemmas to try in turn. The other rules are arithmetic. -/
def attemptsFor (rule : Name) : List (List Family) :=
  match rule with
  | `definition | `tower | `known_factor | `markov => [[], [.tower], [.tower, .values], [.tower, .averages]]
  | `score_function => [[.gradient], [.gradient, .tower, .scores]]
  | `zero_mean_score => [[.tower, .scores]]
  | `total_probability => [[.tower, .averages]]
  | `bellman => [[.tower, .averages, .bellman], [.tower, .values]]
  | `change_of_measure => [[.tower, .measure], [.tower, .measure, .averages]]
  | `independence | `symmetry => [[.groups, .tower]]
  | `terminal_state => [[.terminal]]
  | _ => [[], [.products]]

elab "rule " name:ident : tactic => step (attemptsFor name.getId)
end Symbpg.Tactic
