"""From terms to polynomials."""
