"""A user's own question: the mean of an expression, by groups, with the report's intervals."""
