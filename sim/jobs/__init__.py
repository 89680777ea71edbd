"""Daifugo as a job for the runner: strategies in their seats, and the rows that they play.

batch.py is the job. It seats each arm's players with seating.py, on an engine from engines.py, and
columns.py turns their games into rows. Code that plays without a run seats its players here too.
"""
