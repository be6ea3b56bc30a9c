"""Runs: a goal is planned, its steps are delegated, and the result is reviewed."""
