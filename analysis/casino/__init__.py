"""Playing the casino games, and their reports."""
