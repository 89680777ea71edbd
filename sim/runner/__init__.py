"""Runs any job in parts and stores them. Knows nothing about Daifugo."""
