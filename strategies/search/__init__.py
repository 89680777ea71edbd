"""Determinization, exact search and rollouts, for the searching players, advice and reviews."""
