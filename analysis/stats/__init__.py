"""Estimates and confidence intervals, from sums over independent blocks."""
