"""Stored games as arrays, the columns and expressions made of them, and their sums."""
