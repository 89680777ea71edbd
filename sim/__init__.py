"""The game and the machinery that runs it. Internal: the public names are in `daifugo`."""
