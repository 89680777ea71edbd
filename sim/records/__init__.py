"""Games as text: the card notation, and writing, reading and verifying game records."""
