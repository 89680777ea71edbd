"""`daifugo play`: a person plays a set in the terminal."""
