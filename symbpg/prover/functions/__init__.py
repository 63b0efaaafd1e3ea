"""Nonlinear functions of polynomials."""
