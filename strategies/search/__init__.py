"""Determinization, rollouts and the endgame solver, for searching players, advice and reviews."""
