import Symbpg.Tactic.Means
import Symbpg.Tactic.Sums
/-!
Multiplies a term out, and applies the step's lemmas wherever they fit.

`𝔼[G 0 * ∑ t, score t]` becomes `∑ k, ∑ t, γ ^ k * 𝔼[r k * ∇π t * (π t)⁻¹]`: sums over indices are outermost, then sums
over states and actions, and each mean is of one product. Equal terms of a step's two sides then cancel.
-/
namespace Symbpg.Tactic
open Lean Meta

/-- Names that stand for their definitions. -/
def isShorthand (name : Name) : StepM Bool := do
  if [``V, ``Q].contains name then return ← uses .values
  if [``Model.P, ``Model.meanReward].contains name then return ← uses .averages
  return [``Episode.r, ``score, ``G, ``J, ``A, ``episode, ``afterState, ``afterAction, ``newState, ``newAction,
    ``newSteps, ``sharingStart, ``variance, ``abs].contains name

/-- The lemmas for a function, by the kind of its last argument. -/
def functionLemmas : List (Name × List (Name × List Name)) := [
  (``Smooth.grad,
    [(``HAdd.hAdd, [``grad_add]), (``HMul.hMul, [``grad_mul]), (``sum, [``grad_sum]), (``when, [``grad_when]),
     (``total, [``grad_total]), (``prod, [``grad_prod]), (``Inv.inv, [``grad_inv]), (``Smooth.log, [``grad_log]),
     (``Smooth.exp, [``grad_exp]), (``HPow.hPow, [``grad_pow])]),
  (``Smooth.sg,
    [(``HAdd.hAdd, [``sg_add]), (``HMul.hMul, [``sg_mul]), (``sum, [``sg_sum]), (``when, [``sg_when]),
     (``total, [``sg_total]), (``prod, [``sg_prod]), (``Inv.inv, [``sg_inv]), (``Smooth.log, [``sg_log]),
     (``Smooth.exp, [``sg_exp]), (``HPow.hPow, [``sg_pow]), (``Max.max, [``sg_max]), (``Min.min, [``sg_min]),
     (``redraw, [``sg_redraw]), (``V, [``sg_V]), (``Q, [``sg_Q])]),
  (``Inv.inv,
    [(``HMul.hMul, [``inv_mul]), (``Inv.inv, [``inv_inv]), (``prod, [``inv_prod]), (``OfNat.ofNat, [``inv_one]),
     (``Neg.neg, [``inv_neg_one])]),
  (``Smooth.log,
    [(``HMul.hMul, [``log_mul]), (``Inv.inv, [``log_inv]), (``prod, [``log_prod]), (``OfNat.ofNat, [``log_one]),
     (``Smooth.exp, [``log_exp])]),
  (``Smooth.exp,
    [(``HAdd.hAdd, [``exp_add]), (``HMul.hMul, [``exp_neg, ``exp_neg_mul, ``exp_twice]), (``sum, [``exp_sum]),
     (``OfNat.ofNat, [``exp_zero]), (``Smooth.log, [``exp_log])]),
  (``Int.cast,
    [(``HAdd.hAdd, [``cast_add]), (``HMul.hMul, [``cast_mul]), (``Neg.neg, [``cast_neg]),
     (``OfNat.ofNat, [``cast_ofNat])]),
  (``holds, [(``Not, [``holds_not]), (``Eq, [``holds_refl])])]

def functionRules (e : Expr) : Rule := do
  let argument := e.appArg!
  let listed := rewriteFirst (((functionLemmas.lookup (head e)).bind (·.lookup (head argument))).getD []) e
  match_expr e with
  | Smooth.grad _ _ _ =>
    rewrite ``grad_const e <|> listed
      <|> do needs .gradient; guard (argument.isAppOf ``redraw); rewrite ``score_function e
  | Smooth.sg _ _ _ => rewrite ``sg_const e <|> listed
  | Policy.pr _ _ _ π _ _ => guard (π.isAppOf ``Policy.frozen); rewrite ``frozen_apply e
  | holds _ _ p =>
    if isAboutIndices p then rewrite ``holds_eq_when e else listed <|> do needs .terminal; rewrite ``terminal_start e
  | HPow.hPow _ _ _ _ base exponent =>
    let ofBase := [(``HMul.hMul, [``mul_pow]), (``OfNat.ofNat, [``one_pow, ``zero_pow])].lookup (head base)
    rewriteFirst (ofBase.getD []) e <|> do
      guard (!(← uses .powers) && exponent.int?.any (·.natAbs ≤ 16))
      rewriteFirst [``pow_zero, ``pow_step, ``pow_neg] e
  | V _ _ _ _ time _ =>
    rewrite ``V_at_horizon e
      <|> do needs .bellman; guard ((← affine time).offset < (← read).latest); rewrite ``bellman_V e
  | Max.max _ _ _ _ => rewriteFirst [``max_of_lt, ``max_of_gt] e
  | Min.min _ _ _ _ => rewriteFirst [``min_of_lt, ``min_of_gt] e
  | Q _ _ _ _ _ _ _ => needs .bellman; rewrite ``bellman_Q e
  | _ => listed

/-- The lemmas for the product of two factors. -/
def pairLemmas (a b : Expr) : StepM (List Name) := do
  if b.isAppOf ``Inv.inv then return if b.appArg! == a then [``mul_inv] else []
  if b.isAppOf ``HPow.hPow then
    let base := b.appFn!.appArg!
    if a == base then return [``mul_pow_self, ``pow_succ_of_nonzero]
    return if a.isAppOf ``HPow.hPow && a.appFn!.appArg! == base then [``pow_add, ``pow_add_of_nonzero] else []
  if a.isAppOf ``prod && b.isAppOf ``prod then return if a.appArg! == b.appArg! then [``prod_join] else [``prod_mul]
  unless a.isAppOf ``holds do return []
  if a == b then return [``holds_mul_self]
  unless ← uses .terminal do return []
  let settled := [(``holds, [``terminal_later]), (``Model.reward, [``terminal_reward]), (``V, [``terminal_V]),
    (``Q, [``terminal_Q]), (``Smooth.grad, [``terminal_grad, ``terminal_later_grad])]
  return (settled.lookup (head b)).getD []

/-- Compares the indices of two like factors, or gives the first two that the hypotheses leave open. -/
def compareSlots (a b : Array Expr) : StepM (Except (Affine × Affine) Ordering) := do
  for x in a, y in b do
    let (x, y) := (← affine x, ← affine y)
    match ← compare? x y with
    | none => return .error (x, y)
    | some .eq => continue
    | some order => return .ok order
  return .ok .eq

def sortFactors (all : List Expr) : StepM (List Expr) := do
  if all.length < 2 then return all
  let variables ← getLCtx
  let isElement (e : Expr) := e.isFVar && (variables.getFVar! e).type.isAppOf ``Fin
  let mut sorted : List (Expr × Expr × Array Expr) := []
  for factor in all do
    let (blank, slots) ← shape factor
    let key := Id.run (mapSlots isElement (fun _ => pure Nat.mkType) blank)
    let comesBefore : Expr × Expr × Array Expr → StepM Bool := fun (other, otherKey, otherSlots) => do
      if otherKey != key then return otherKey.lt key
      if ← uses .order then
        if let .ok order ← compareSlots otherSlots slots then if order != .eq then return order == .lt
      return other.lt factor
    let place := (← sorted.filterM comesBefore).length
    sorted := sorted.insertIdx place (factor, key, slots)
  return sorted.map (·.1)

/-- `coefficient * scalars * the other factors`, with the parts that are 1 left out. -/
def monomial (c : Int) (all : List Expr) : StepM Expr := do
  let scalars ← all.filterM isScalar
  let front := factors (← number c) ++ scalars.mergeSort fun a b => !b.lt a
  let rest ← sortFactors (all.filter (!scalars.contains ·))
  if front.isEmpty || rest.isEmpty then productOf (front ++ rest) else times (← productOf front) (← productOf rest)

def pairRules (e : Expr) (all : List Expr) : Rule :=
  all.firstM fun a => (all.erase a).firstM fun b => do
    let lemmas ← pairLemmas a b
    if lemmas.isEmpty then
      needs .order
      let ((blank, slots), (other, otherSlots)) := (← shape a, ← shape b)
      guard (blank == other)
      let .error (x, y) ← compareSlots slots otherSlots | failure
      return ← threeCases x y e
    let pair ← times a b
    let inner ← rewriteFirst lemmas pair
    let rest ← productOf ((all.erase a).erase b)
    (← byRing e (← times pair rest)).andThen (both · inner { expr := rest })

def normalIndex (e : Expr) : StepM Rewrite := do
  let new := (← affine e).toExpr
  if new == e then return { expr := e }
  return { expr := new, proof? := ← sameIndex? e new }

def linearBy (lemma : Name) (e : Expr) (names : List (Name × Expr)) : StepM Rewrite := do
  let proof ← cite lemma ([(`α, e.appArg!.bindingDomain!), (`L, e.appFn!)] ++ names)
  rewritten e (← Core.betaReduce (← inferType proof).appArg!) proof

mutual
partial def normalise (e : Expr) : StepM Rewrite := do
  checkSystem "step"
  let equations := (← read).equations
  for equation in equations do
    if let some new ← rewriteBy? equation e then
      -- Its right side may hold its left.
      return ← withReader ({ · with equations := equations.erase equation }) (new.andThen normalise)
  if isArithmetic e then
    return ← (← mapOperands (if equations.isEmpty then mapAtoms normalise else normalise) e).andThen expand
  if ← isShorthand (head e) then
    if let some definition ← delta? e then return ← normalise (← Core.betaReduce definition)
  let respellings := [(``HDiv.hDiv, ``div_eq), (``indicator, ``indicator_eq), (``given, ``given_eq)]
  if let some lemma := respellings.lookup (head e) then
    if let some new ← (rewrite lemma e).run then return ← new.andThen normalise
  if isIndexBinder e || isTotal e || isMean e || e.isAppOfArity ``prod 5 then
    (← Simp.mkCongrFun (← inArguments e.appFn!) e.appArg!).andThen binder
  else (← inArguments e).andThen fun e => orElse (do guard e.isApp; functionRules e) e

/-- Goes on from what the rule gives, or else leaves the term as it is. -/
partial def orElse (rule : Rule) (e : Expr) : StepM Rewrite := do
  let some new ← rule.run | return { expr := e }
  new.andThen normalise

partial def inArguments (e : Expr) : StepM Rewrite := do
  let .app function argument := e | return { expr := e }
  if function.isConstOf ``Eq then return { expr := function.app (← whnfR argument) }
  let front ← inArguments function
  let kind ← whnfR (← inferType function)
  let isFree := kind.isForall && kind.bindingInfo!.isExplicit && !kind.bindingBody!.hasLooseBVars
  if isFree then Simp.mkCongr front (← anyTerm argument) else Simp.mkCongrFun front argument

partial def anyTerm (e : Expr) : StepM Rewrite := do
  if isIndex (← getLCtx) e then return ← normalIndex e
  if e.isLambda then
    return ← withLocalDeclD e.bindingName! (← whnfR e.bindingDomain!) fun x => do
      (← anyTerm (e.beta #[x])).addLambdas #[x]
  if (← inferType e) == (← read).K then return ← normalise e
  if let some k := e.nat? then
    if (← whnfR (← inferType e)).isAppOf ``Fin then return { expr := ← mkNumeral (← whnfR (← inferType e)) k }
  let inner ← inArguments e
  match_expr inner.expr with
  | Episode.s _ _ _ ω _ => return if ω.isAppOf ``startingAt then { inner with expr := ω.appFn!.appArg! } else inner
  | Episode.a _ _ _ ω _ => return if ω.isAppOf ``startingAt then { inner with expr := ω.appArg! } else inner
  | Policy.frozen _ _ _ _ => inner.andThen fun π => return (← (rewrite ``frozen_const π).run).getD { expr := π }
  | _ => return inner

partial def binder (e : Expr) : StepM Rewrite := do
  let first : Rule := match_expr e with
    | sum _ _ lo hi _ => endRules e lo hi ``sum_empty ``sum_first ``sum_last
    | prod _ _ lo hi _ => endRules e lo hi ``prod_empty ``prod_first ``prod_last
    | when _ _ _ _ => rewrite ``when_false e
    | _ => failure
  if let some new ← first.run then return ← new.andThen normalise
  let inner ← rewriteBody e fun _ body => normalise body
  if e.isAppOf ``prod then inner.andThen fun e => orElse (rewrite ``prod_const e) e
  else (← inner.andThen distribute).andThen expand

/-- Linearity, for a binder whose body is multiplied out. -/
partial def distribute (e : Expr) : StepM Rewrite := do
  let .lam name type body info := e.appArg! | return { expr := e }
  let function (body : Expr) := Expr.lam name type body info
  if body.int? == some 0 then return ← linearBy ``Linear.zero e []
  if body.isAppOf ``HAdd.hAdd then
    let halves := [(`f, function body.appFn!.appArg!), (`g, function body.appArg!)]
    return ← (← linearBy ``Linear.add e halves).andThen fun new => do
      both new (← distribute new.appFn!.appArg!) (← distribute new.appArg!)
  if body.int? != some 1 && (← isScalar body) then
    return ← (← rewriteBody e fun _ _ => do byRing body (← times body (← number 1))).andThen fun e => scaled e body
  if body.isAppOf ``HMul.hMul then
    if ← isScalar body.appFn!.appArg! then return ← scaled e body.appFn!.appArg!
  let isInner := isIndexBinder body && !isIndexBinder e || isTotal body && isMean e
  if ← uses .distribution <&&> (pure isInner <||> pure (isTotal e && isTotal body) <&&> isOutOfOrder e) then
    let lemma := if isTotal body then ``total_swap else if body.isAppOf ``sum then ``sum_swap else ``when_swap
    if let some swapped ← (rewrite lemma e [(`L, e.appFn!)]).run then return ← swapped.andThen (under distribute)
  flip orElse e <| match_expr e with
    | sum _ _ lo hi _ => sumRules e lo hi
    | when _ _ p _ => caseRules e p
    | total _ _ _ _ => totalRules e
    | conditional _ _ _ _ _ _ => conditionalRules e
    | independent _ _ _ _ _ _ => groupRules e
    | _ => meanRules e

partial def scaled (e c : Expr) : StepM Rewrite := do
  let rest := e.appArg!.updateLambdaE! e.appArg!.bindingDomain! e.appArg!.bindingBody!.appArg!
  (← linearBy ``Linear.smul e [(`c, c), (`f, rest)]).andThen fun new => do
    Simp.mkCongrArg new.appFn! (← distribute new.appArg!)

partial def under (change : Expr → StepM Rewrite) (e : Expr) : StepM Rewrite := do
  (← rewriteBody e fun _ body => do (← change body).andThen expand).andThen distribute

/-- Moves the other factors of a product inside its outermost sum, or else combines two of them. -/
partial def product (e : Expr) : Rule := do
  let all := factors e
  let movable ← all.filterM fun factor => return !(← isScalar factor)
  let outermost := movable.find? isIndexBinder <|> movable.find? isTotal
  let some inner := outermost.filter fun _ => movable.length > 1 | (← pairRules e all).andThen normalise
  unless ← uses .distribution do return ← (← pairRules e all).andThen normalise
  let others ← productOf (movable.erase inner)
  let whole ← times (← productOf (movable.foldl List.erase all)) (← times others inner)
  let backwards ← cite ``Linear.smul [(`α, inner.appArg!.bindingDomain!), (`L, inner.appFn!), (`c, others),
    (`f, inner.appArg!)]
  let moved ← rewritten whole.appArg! (← Core.betaReduce (← inferType backwards).appFn!.appArg!) (← mkEqSymm backwards)
  (← byRing e whole).mkEqTrans
    (← Simp.mkCongrArg whole.appFn! (← moved.andThen (under fun body => return { expr := body })))

/-- Multiplies out a polynomial whose atoms are multiplied out. -/
partial def expand (e : Expr) : StepM Rewrite := do
  if !isArithmetic e then return { expr := e }
  let terms ← (monomials e).mapM fun (c, all) => monomial c all
  let terms := terms.mergeSort fun a b => !b.lt a
  let collected ← byRing e (← sumOf terms)
  let changes ← terms.mapM fun term => (product term).run
  if changes.all (·.isNone) then return collected
  let rec together : List Rewrite → Expr → StepM Rewrite
    | [last], _ => pure last
    | first :: others, sum => do both sum first (← together others sum.appArg!)
    | [], sum => pure { expr := sum }
  (← collected.andThen
    (together (terms.zipWith (fun term change => change.getD { expr := term }) changes))).andThen expand
end
end Symbpg.Tactic
