"""Whether monomials cancel, or are a combination of others."""
