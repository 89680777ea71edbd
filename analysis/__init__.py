"""From stored games to figures and reports. Internal: the public names are in `daifugo`."""
