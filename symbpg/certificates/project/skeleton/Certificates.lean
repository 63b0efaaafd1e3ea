import Lean.Elab.Command

open Lean Elab Command in
/-- Fails unless the theorem exists, and rests on Lean's three standard axioms alone. -/
elab "#certified " name:ident : command => do
  let .thmInfo proved ← getConstInfo name.getId | throwError "{name} is not a theorem"
  let used ← collectAxioms proved.name
  unless used.all [``propext, ``Classical.choice, ``Quot.sound].contains do
    throwError "{name} rests on {used.toList}"
  logInfo s!"certified {proved.name}"

