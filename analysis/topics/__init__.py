"""The topics of a report. Each has its features of a set, its figures, and its section."""
