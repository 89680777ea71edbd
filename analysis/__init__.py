"""Estimators, studies and reports. Internal: the public names are in `daifugo`."""
