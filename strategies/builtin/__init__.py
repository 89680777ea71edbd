"""The built-in players, each in a file of its name, and the evaluation that some of them share."""
