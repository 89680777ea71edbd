"""The commands that play a run: `simulate`, `study`, `compare`, `sweep`, `casino` and `resume`."""
