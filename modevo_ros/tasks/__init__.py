"""Tasks: their constants, rules, scores and native dynamics, and the rollout that runs them."""
