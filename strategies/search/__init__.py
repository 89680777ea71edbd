"""The parts of `montecarlo`: determinization, exact search, and the scratch space for rollouts."""
