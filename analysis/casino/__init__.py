"""The casino games' reports."""
