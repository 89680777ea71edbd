"""`tune`: the search for the best values of a strategy's numeric parameters."""
