"""How a refuted claim is wrong. `diagnosis` checks the guesses that the other modules make."""

from symbpg.checking.findings.diagnosis import Diagnosis, Finding, proved_factor

__all__ = ["Diagnosis", "Finding", "proved_factor"]
