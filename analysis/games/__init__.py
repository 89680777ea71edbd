"""Stored games as arrays, and the named columns that are worked out from them."""
