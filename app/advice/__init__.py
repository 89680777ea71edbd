"""Judging single decisions by play-outs: `advise` for one position, and `review` for a strategy."""
