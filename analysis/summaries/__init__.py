"""The reports on plain runs, casino games and score sheets, and the answers to users' own questions."""
