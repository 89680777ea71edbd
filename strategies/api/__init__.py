"""What a strategy is: its view of the game, its parameters, and how one is found, seated and checked."""
