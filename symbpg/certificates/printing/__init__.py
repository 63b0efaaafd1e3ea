"""Claims as Lean statements. A certificate is only as right as this folder and `Definitions.lean`."""
