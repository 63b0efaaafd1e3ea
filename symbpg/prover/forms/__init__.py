"""The normal form: atoms, monomials, and what a proof knows."""
