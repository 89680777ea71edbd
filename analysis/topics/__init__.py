"""The topics of a report.

Each module has `measure` for some sets, `add_figures` for their tally, and `section` for the text.
"""
