"""What joins the engine to the runner: strategies in their seats, and the rows that they play."""
