import Symbpg.Tactic.Steps
