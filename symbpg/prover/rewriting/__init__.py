"""The rules that rewrite one monomial, and the order in which they are tried."""
