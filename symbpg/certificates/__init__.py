"""Claims and their proofs, printed for Lean to check."""
