"""Baccarat, Double Up and Blackjack. Nothing in Daifugo imports this."""
