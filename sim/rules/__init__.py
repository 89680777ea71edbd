"""Rule sets as data: the options, the presets, and reading and writing them."""
