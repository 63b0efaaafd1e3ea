import Symbpg.Tactic.Terms
import Symbpg.Rules.Groups
import Symbpg.Rules.Values
/-!
Applying a lemma, and proving its side conditions.

`r k` is known before `a t` is drawn if it is the same on two episodes that agree up to there. `same?` shows that by
following the term down to each part of the episode that it reads, where `omega` compares the times.
-/
namespace Symbpg.Tactic
open Lean Meta

def hypotheses : MetaM (List (Expr × Expr)) := do
  let rec conjuncts (fuel : Nat) (proof type : Expr) : List (Expr × Expr) :=
    match fuel, type.and? with
    | fuel + 1, some (a, b) => conjuncts fuel (.proj ``And 0 proof) a ++ conjuncts fuel (.proj ``And 1 proof) b
    | _, _ => [(proof, type)]
  (← getLocalHyps).toList.reverse.flatMapM fun h =>
    return conjuncts 4 h (← instantiateMVars (← inferType h)).cleanupAnnotations

/-- The lemmas that may prove a side condition. -/
def lemmasFor (goal : Expr) : List Name :=
  let byHead (e : Expr) (table : List (Name × List Name)) := (table.lookup (head e)).getD []
  match_expr goal with
  | LT.lt _ _ _ x => (byHead x
    [(``Policy.pr, [``policy_pos]), (``HMul.hMul, [``mul_pos]), (``Inv.inv, [``inv_pos]),
     (``HAdd.hAdd, [``add_pos, ``add_pos_right]), (``Smooth.sg, [``sg_pos]), (``Smooth.exp, [``exp_pos]),
     (``prod, [``prod_pos]), (``sum, [``sum_pos]), (``HPow.hPow, [``pow_pos]), (``total, [``total_all_pos]),
     (``Model.start, [``PossibleUpTo.start_pos]), (``Model.P, [``PossibleUpTo.P_pos]),
     (``chance, [``chance_assumed, ``chance_pos])]).cons ``pos_of_whole
  | LE.le _ _ _ x => byHead x
    [(``HMul.hMul, [``mul_self_nonneg, ``mul_nonneg]), (``HAdd.hAdd, [``add_nonneg]), (``holds, [``holds_nonneg]),
     (``Model.start, [``start_nonneg]), (``Model.p, [``p_nonneg]), (``Model.P, [``P_nonneg]),
     (``Smooth.sg, [``sg_nonneg]), (``HPow.hPow, [``sq_nonneg, ``pow_nonneg]), (``abs, [``abs_nonneg]),
     (``episode, [``episode_nonneg]), (``sum, [``sum_nonneg]), (``total, [``total_nonneg]),
     (``redraw, [``redraw_nonneg])] ++ [``nonneg_of_whole, ``nonneg_of_pos]
  | Nonzero _ _ x => [``nonzero_of_pos, ``nonzero_of_whole] ++ byHead x
    [(``HMul.hMul, [``nonzero_mul]), (``Inv.inv, [``nonzero_inv]), (``Smooth.sg, [``nonzero_sg])]
  | IsWhole _ _ x _ => byHead x
    [(``Int.cast, [``whole_cast]), (``OfNat.ofNat, [``whole_ofNat]), (``HAdd.hAdd, [``whole_add]),
     (``HMul.hMul, [``whole_mul]), (``Neg.neg, [``whole_neg])]
  | SumsTo _ _ _ weights _ => byHead (if weights.isLambda then weights.bindingBody! else weights)
    [(``Policy.pr, [``policy_sums]), (``Model.p, [``p_sums]), (``Model.P, [``P_sums]), (``Model.start, [``start_sums]),
     (``Smooth.grad, [``SumsTo.grad]), (``Smooth.sg, [``SumsTo.sg])]
  | PossibleUpTo _ _ _ _ _ => [``possible_before_start, ``PossibleUpTo.mono]
  | Episode.Possible _ _ _ _ => [``PossibleUpTo.whole]
  | _ => []

def attempt {α} (action : StepM (Option α)) : OptionT StepM α := OptionT.mk action
def tidy (e : Expr) : MetaM Expr := do Core.betaReduce (← instantiateMVars e)

mutual
/-- Proves `goal` by `lemma`, with the arguments of these names given. -/
partial def byLemma? (lemma goal : Expr) (given : List (Name × Expr) := []) (assuming := false) :
    StepM (Option Expr) := do
  let saved ← getMCtx
  let (arguments, kinds, conclusion) ← forallMetaTelescope (← inferType lemma)
  let applied : OptionT StepM Expr := do
    unless given.isEmpty do
      for argument in arguments do
        if let some value := given.lookup (← argument.mvarId!.getDecl).userName then guard (← isDefEq argument value)
    guard (← withReducibleAndInstances (isDefEq conclusion goal))
    for argument in arguments, kind in kinds do
      unless ← argument.mvarId!.isAssigned do
        let type ← tidy (← inferType argument)
        if kind.isInstImplicit then argument.mvarId!.assign (← attempt (synthInstance? type : StepM _))
        else if ← isProp type then argument.mvarId!.assign (← attempt (prove? type assuming))
    let proof ← instantiateMVars (mkAppN lemma arguments)
    guard !proof.hasExprMVar
    return proof
  let proof ← applied.run
  if proof.isNone then setMCtx saved
  return proof

/-- With `assuming`, it is a premise of a hypothesis, and may not itself use hypotheses with premises. -/
partial def prove? (goal : Expr) (assuming := false) : StepM (Option Expr) := OptionT.run do
  if goal.isAppOf ``Reads || goal.isAppOf ``Known then return ← attempt (prove? (← tidy (← whnfR goal)))
  if goal.isForall then
    return ← attempt <| forallTelescope goal fun xs body => do (← prove? body assuming).mapM (mkLambdaFVars xs ·)
  if isAboutIndices goal then return ← attempt (omega? goal)
  if let some (a, b) := goal.and? then
    return mkApp4 (mkConst ``And.intro) a b (← attempt (prove? a)) (← attempt (prove? b))
  if let some (type, a, b) := goal.eq? then
    if let some proof ← OptionT.lift (same? a b) then return proof
    if type.isProp then return ← attempt (byTactic? goal (← `(tactic| simp [*])))
    guard (type == (← read).K)
    return ← attempt (byRingOf? type (← read).ring a (← whnfR b))
  for (h, type) in ← hypotheses do
    if type.getForallBody.getAppFn == goal.getAppFn && !(assuming && type.isForall) && !isAboutIndices type then
      if let some proof ← OptionT.lift (byLemma? h goal (assuming := true)) then return proof
  guard !(goal.isAppOf ``PossibleUpTo && goal.hasExprMVar)
  (lemmasFor goal).firstM fun lemma => attempt (byLemma? (mkConst lemma) goal (assuming := assuming))

/-- `a = b`, for terms that differ only in equal indices, or in episodes that agree where they are read. -/
partial def same? (a b : Expr) : StepM (Option Expr) := OptionT.run do
  if a == b then return ← mkEqRefl a
  if isIndex (← getLCtx) a then return ← attempt (sameIndex? a b)
  let goal ← mkEq a b
  let by_ (lemma : Name) := attempt (byLemma? (mkConst lemma) goal)
  if a.isLambda && b.isLambda then
    return ← attempt <| withLocalDeclD `x a.bindingDomain! fun x => do
      (← same? (a.beta #[x]) (b.beta #[x])).mapM fun proof => do mkFunExt (← mkLambdaFVars #[x] proof)
  let congruence : OptionT StepM Expr := do
    guard (a.isApp && b.isApp && a.getAppFn == b.getAppFn)
    if a.appFn! == b.appFn! then return ← mkCongrArg a.appFn! (← attempt (same? a.appArg! b.appArg!))
    mkCongr (← attempt (same? a.appFn! b.appFn!)) (← attempt (same? a.appArg! b.appArg!))
  let assumed : OptionT StepM Expr := do
    (← hypotheses).firstM fun (h, type) => do
      guard (type.getForallBody.isEq && !isAboutIndices type.getForallBody)
      attempt (byLemma? h goal (assuming := true))
  let name := head a
  let ofParts :=
    [(``Episode.s, ``Agree.s), (``Episode.a, ``Agree.a), (``Episode.o, ``Agree.o), (``Episode.history, ``Agree.history)]
  if let some lemma := ofParts.lookup name then
    by_ lemma <|> congruence <|> assumed
  else if let some lemma := [(``sum, ``sum_congr), (``prod, ``prod_congr), (``when, ``when_congr)].lookup name then
    if a.appFn! == b.appFn! then by_ lemma else congruence
  else if name == ``redraw && a.getAppNumArgs == 8 && b.isApp && a.appFn! != b.appFn! then
    by_ ``Agree.redraw <|> congruence
  else if a.getAppFn != b.getAppFn && a.getAppFn.isFVar then assumed
  else congruence
end

/-- Rewrites `e` by an equation, from left to right. -/
def rewriteBy? (lemma e : Expr) (given : List (Name × Expr) := []) : StepM (Option Rewrite) := do
  let type ← inferType e
  let result ← mkFreshExprMVar type
  let goal := mkApp3 (.const ``Eq [1]) type e result
  (← byLemma? lemma goal given).mapM fun proof => do
    let new ← tidy result
    return { expr := new, proof? := mkExpectedPropHint proof (goal.appFn!.app new) }

abbrev Rule := OptionT StepM Rewrite
def rewrite (lemma : Name) (e : Expr) (given : List (Name × Expr) := []) : Rule :=
  attempt (rewriteBy? (mkConst lemma) e given)
def rewriteFirst (lemmas : List Name) (e : Expr) : Rule := lemmas.firstM (rewrite · e)
def _root_.Lean.Meta.Simp.Result.thenBy (first : Rewrite) (next : Expr → Rule) : Rule := do
  first.mkEqTrans (← next first.expr)
def needs (family : Family) : OptionT StepM Unit := do guard (← uses family)

/-- Rewrites the body of a binder, which may assume that its variable is in range. -/
def rewriteBody (e : Expr) (change : Expr → Expr → StepM Rewrite) : StepM Rewrite := do
  let (operator, function) := (e.appFn!, e.appArg!)
  let type ← whnfR (← whnf (← inferType function)).bindingDomain!
  withLocalDeclD (if function.isLambda then function.bindingName! else `x) type fun x => do
    let body := function.beta #[x]
    let finish (assumed : Array Expr) (lemma : Expr → Expr → StepM Expr) : StepM Rewrite := do
      let inner ← change x body
      let new ← mkLambdaFVars #[x] inner.expr
      let some proof := inner.proof? | return { expr := operator.app new }
      rewritten e (operator.app new) (← lemma new (← mkLambdaFVars (#[x] ++ assumed) proof))
    let assuming (p : Expr) (lemma : Name) (names : List (Name × Expr)) := withLocalDeclD `h p fun h =>
      finish #[h] fun new proof => cite lemma ([(`f, function), (`g, new), (`h, proof)] ++ names)
    let between (lo hi : Expr) (lemma : Name) :=
      assuming (mkAnd (mkIntLE lo x) (mkIntLE x hi)) lemma [(`lo, lo), (`hi, hi)]
    let plain := finish #[] fun new proof =>
      cite ``inside [(`α, type), (`L, operator), (`f, function), (`g, new), (`h, proof)]
    match_expr operator with
    | sum _ _ lo hi => between lo hi ``sum_congr
    | prod _ _ lo hi => between lo hi ``prod_congr
    | when _ _ p => assuming p ``when_congr [(`p, p)]
    | redraw K smooth M π lo hi ω =>
      unless (← read).needsSupport do return ← plain
      let possible := mkApp5 (mkConst ``PossibleUpTo) K smooth M
      let (some start, some h) := (← omega? (mkIntLE (toExpr (-1 : Int)) lo), ← prove? (possible lo ω)) | plain
      withLocalDeclD `possible (possible hi x) fun g => finish #[g] fun new proof => cite ``redraw_congr
        [(`M, M), (`π, π), (`lo, lo), (`hi, hi), (`ω, ω), (`X, function), (`Y, new), (`start, start), (`h, h),
          (`body, proof)]
    | conditional K smooth M π C =>
      unless (← read).needsSupport do return ← plain
      let whole := mkIntMul (mkIntLit 2) (mkApp3 (mkConst ``Model.T) K smooth M)
      withLocalDeclD `possible (mkApp5 (mkConst ``PossibleUpTo) K smooth M whole x) fun g =>
        finish #[g] fun new proof =>
        cite ``conditional_possible [(`M, M), (`π, π), (`C, C), (`X, function), (`Y, new), (`body, proof)]
    | _ => plain

/-- Opens a binder, to look at the factors of its body. -/
def withFactors {α} (e : Expr) (look : Expr → List Expr → OptionT StepM α) : OptionT StepM α :=
  attempt <| withLocalDeclD `x e.appArg!.bindingDomain! fun x => (look x (factors (e.appArg!.beta #[x]))).run

/-- Writes the body of a binder as `chosen * the rest`, which is the form that its lemmas have. -/
def putFirst (e x : Expr) (chosen : List Expr) : StepM Rewrite := do
  let rest := chosen.foldl List.erase (factors (e.appArg!.beta #[x]))
  let new ← times (← productOf chosen) (← productOf rest)
  rewriteBody e fun y body => byRing body (new.replaceFVar x y)

def threeCases (a b : Affine) (e : Expr) : Rule := rewrite ``three_cases e [(`a, a.toExpr), (`b, b.toExpr)]
end Symbpg.Tactic
