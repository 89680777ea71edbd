"""The parts of `montecarlo`: imagined deals, and exact search."""
