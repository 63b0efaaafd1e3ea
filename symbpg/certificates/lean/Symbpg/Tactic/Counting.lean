import Symbpg.Tactic.Linearity
import Symbpg.Rules.Counting
/-!
Cancels nests of sums that have the same terms, counted in different ways.

In `∑ k ∈ 0 … T - 1, r k` and `∑ j ∈ 1 … T, r (j - 1)` the terms have one shape, `r q`. The first has it if
`0 ≤ q ≤ T - 1`, the second if `1 ≤ q + 1 ≤ T`, and `omega` shows that these are the same.
-/
namespace Symbpg.Tactic
open Lean Meta

/-- A scalar times a nest of sums and cases. -/
structure Nest where
  (scalar sums blank : Expr)
  slots : Array Expr
  /-- The slots that a sum runs over. -/
  moving : Array Bool
  deriving Inhabited

partial def nestOf (term : Expr) : StepM Nest := do
  let all := factors term
  let scalars ← all.filterM isScalar
  let sums ← productOf (scalars.foldl List.erase all)
  let rec look (e : Expr) (xs : Array Expr) : StepM Nest := do
    if isIndexBinder e then
      return ← withLocalDeclD `i e.appArg!.bindingDomain! fun x => look (e.appArg!.beta #[x]) (xs.push x)
    let (blank, slots) ← shape e
    return ⟨← productOf scalars, sums, blank, slots, slots.map fun slot => xs.any (slot.containsFVar ·.fvarId!)⟩
  look sums #[]

structure Tally where
  /-- The shape, as a function of a tuple of indices. -/
  F : Expr
  q : Expr
  /-- For each component of `q`, a slot that it fills. -/
  components : List (Expr × Nat)

/-- That the nest has each term once if its indices meet a condition: the proof, the condition, and its equations. -/
partial def covers (tally : Tally) (e : Expr) : OptionT StepM (Expr × Expr × List Affine) := do
  let common := [(`α, ← inferType tally.q), (`F, tally.F)]
  let ofQ (condition : Expr) : MetaM Expr := mkLambdaFVars #[tally.q] condition
  match_expr e with
  | sum _ _ lo hi f => attempt <| withLocalDeclD `i Int.mkType fun i => OptionT.run do
    let (proof, condition, equations) ← covers tally (f.beta #[i])
    let some value := equations.findSome? (·.solve? i) | failure
    let fixed ← attempt (omega? (← mkForallFVars #[i, tally.q] (← mkArrow condition (mkIntEq i value.toExpr))))
    let proof ← cite ``covers_sum (common ++
      [(`lo, lo), (`hi, hi), (`f, f), (`P, ← mkLambdaFVars #[i] (← ofQ condition)),
      (`e, ← ofQ value.toExpr), (`h, ← mkLambdaFVars #[i] proof), (`fixed, fixed)])
    let gap := value.sub { terms := [(i, 1)] }
    return (proof, (mkAnd (mkAnd (mkIntLE lo i) (mkIntLE i hi)) condition).replaceFVar i value.toExpr,
      equations.map fun equation => equation.add (gap.scale (equation.coefficient i)))
  | when _ _ p f =>
    let (proof, condition, equations) ← covers tally (f.beta #[mkConst ``Unit.unit])
    let own ← p.eq?.toList.mapM fun (_, a, b) => return (← affine a).sub (← affine b)
    return (← cite ``covers_when (common ++ [(`p, p), (`f, f), (`P, ← ofQ condition), (`h, .lam `h p proof .default)]),
      mkAnd p condition, equations ++ own)
  | _ =>
    let (_, slots) ← shape e
    let pairs := tally.components.map fun (component, place) => (component, slots[place]!)
    let condition :=
      pairs.foldr (fun (component, slot) => mkAnd (mkIntEq component slot)) (mkIntEq (mkIntLit 0) (mkIntLit 0))
    let tuple ← pairs.foldrM (fun (_, slot) rest => mkAppM ``Prod.mk #[slot, rest]) (mkConst ``Unit.unit)
    let h ← pairs.foldrM (fun (_, slot) rest => mkAppM ``pair_iff #[slot, rest]) (mkConst ``unit_iff)
    return (← cite ``covers_term (common ++ [(`P, ← ofQ condition), (`a, tuple), (`h, h)]), condition,
      ← pairs.mapM fun (component, slot) => return (← affine component).sub (← affine slot))

/-- Runs `grind`, which knows `x * x⁻¹ = 1` for each inverse in the goal that has it. -/
def byArithmetic? (goal : Expr) (assumed : List Expr := []) : StepM (Option Expr) := do
  let rec inverses : Expr → List Expr
    | e@(.app f a) => (if e.isAppOfArity ``Inv.inv 3 && !e.hasLooseBVars then [e] else []) ++ inverses f ++ inverses a
    | _ => []
  let facts ← ((goal :: (← assumed.mapM (inferType ·))).flatMap inverses).eraseDups.filterMapM fun e => do
    (← (rewrite ``mul_inv (← times e.appArg! e)).run).mapM (·.getProof)
  let facts := facts ++ assumed
  let assuming ← facts.foldrM (fun fact rest => do mkArrow (← inferType fact) rest) goal
  let proof ← byTactic? assuming (← `(tactic| ((try simp only [holds, max_def, min_def]); grind)))
  return proof.map (mkAppN · facts.toArray)

/-- `(met + weights) * term = 0`, in each case of the conditions that the weights have. -/
partial def addsUpToZero (term met weights : Expr) : OptionT StepM Expr := do
  let total ← plus met weights
  let impossible (total : Expr) : OptionT StepM Expr := do
    mkFalseElim (← mkEq (← times total term) (← number 0)) (← attempt (omega? (mkConst ``False)))
  unless weights.isAppOf ``HAdd.hAdd do
    let all := monomials total
    let (product, zero) := (← times total term, ← number 0)
    let vanishing (weight term : Rewrite) : OptionT StepM Expr := do
      guard (weight.expr == zero || term.expr == zero)
      (← (← both product weight term).andThen (byRing · zero)).getProof
    if all.isEmpty then return ← vanishing (← byRing total zero) { expr := term }
    let cancelling : OptionT StepM Expr := do
      guard (all.any (!·.2.isEmpty))
      vanishing { expr := zero, proof? := ← attempt (byArithmetic? (← mkEq total zero)) } { expr := term }
    return ← impossible total <|> cancelling
      -- A sum that telescopes ends in a value at the horizon.
      <|> do guard (term.find? (·.isConstOf ``V)).isSome; vanishing { expr := total } (← normalise term)
  let (weight, others) := (weights.appFn!.appArg!, weights.appArg!)
  let (c, p) := (weight.appFn!.appArg!, weight.appArg!.appArg!)
  let assuming (p : Expr) (proof : OptionT StepM Expr) : OptionT StepM Expr :=
    attempt <| withLocalDeclD `h p fun h => OptionT.run do mkLambdaFVars #[h] (← proof)
  let more ← plus met c
  let excluded : OptionT StepM Expr := do
    guard (met.isAppOf ``HAdd.hAdd && others.isAppOf ``HAdd.hAdd)
    impossible (← plus more others)
  cite ``weight_cases [(`x, met), (`y, others), (`p, p), (`c, c), (`z, term),
    (`yes, ← assuming p (excluded <|> addsUpToZero term more others)),
      (`no, ← assuming (mkNot p) (addsUpToZero term met others))]

def weightedSum (nests : List Nest) (term : Nest → Expr) : StepM Expr := do
  nests.foldrM (fun nest rest => do plus (← times nest.scalar (term nest)) rest) (← number 0)

/-- Shows that nests with one shape add up to 0. -/
def cancel (nests : List Nest) : Rule := do
  let first := nests.head!
  let column (place : Nat) := nests.map (·.slots[place]!)
  let differs (place : Nat) := first.moving[place]! || (column place).any (· != first.slots[place]!)
  let places := ((List.range first.slots.size).filter differs).eraseDupsBy (column · == column ·)
  let tuples := places.foldr (fun _ => mkApp2 (.const ``Prod [0, 0]) Int.mkType) (mkConst ``Unit)
  attempt <| withLocalDeclD `q tuples fun q => OptionT.run do
    let components ← places.mapIdxM fun depth place => do
      return (← mkAppM ``Prod.fst #[← depth.foldM (fun _ _ tuple => mkAppM ``Prod.snd #[tuple]) q], place)
    let fill (_ : Expr) : StateM Nat Expr := modifyGet fun place =>
      (((components.find? (column ·.2 == column place)).map (·.1)).getD first.slots[place]!, place + 1)
    let F ← mkLambdaFVars #[q] ((mapSlots (· == blankSlot) fill first.blank).run' 0)
    let common := [(`α, tuples), (`F, F)]
    let mut (total, weight, proof) := (← number 0, ← number 0, ← cite ``Weighs.zero common)
    for nest in nests.reverse do
      let (covered, condition, _) ← covers ⟨F, q, components⟩ nest.sums
      let own ← times nest.scalar (← cite ``holds [(`p, condition)])
      let scaled ← cite ``Covers.scaled (common ++
        [(`x, nest.sums), (`P, ← mkLambdaFVars #[q] condition), (`c, nest.scalar), (`h, covered)])
      let term ← times nest.scalar nest.sums
      proof ← cite ``Weighs.add (common ++
        [(`x, term), (`y, total), (`w, ← mkLambdaFVars #[q] own), (`v, ← mkLambdaFVars #[q] weight),
        (`h, scaled), (`g, proof)])
      (total, weight) := (← plus term total, ← plus own weight)
    let zero ← addsUpToZero (F.beta #[q]) (← number 0) weight
    rewritten total (← number 0) <| ← cite ``Weighs.cancels
      (common ++ [(`x, total), (`w, ← mkLambdaFVars #[q] weight), (`h, proof), (`g, ← mkLambdaFVars #[q] zero)])

/-- Drops the terms of each shape whose weights cancel. -/
def collect (e : Expr) : StepM Rewrite := do
  let nests ← (summands e).mapM nestOf
  let mut result : Rewrite := { expr := ← number 0 }
  let mut regrouped := result.expr
  for blank in (nests.map (·.blank)).eraseDups do
    let alike := nests.filter (·.blank == blank)
    let total ← weightedSum alike (·.sums)
    regrouped ← plus total regrouped
    result ← both regrouped ((← (cancel alike).run).getD { expr := total }) result
  (← (← byRing e regrouped).mkEqTrans result).andThen expand
end Symbpg.Tactic
