"""`daifugo import`: a club's score sheet becomes a stored run that has places and no cards."""
