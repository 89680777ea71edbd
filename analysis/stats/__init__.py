"""Metrics, estimates and confidence intervals, from sums over independent blocks."""
