"""Run many episodes of any `World`, step by step, on all cores."""
