"""Playing on a server of the UEC computer Daihinmin contest."""
