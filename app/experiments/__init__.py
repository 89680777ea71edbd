"""What starts a run: a plain simulation, the studies, comparisons, sweeps, and playing one again."""
