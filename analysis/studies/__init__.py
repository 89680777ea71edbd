"""Designed experiments. Each file has a design, which makes the arms, and their analysis."""
