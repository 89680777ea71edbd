"""The analyses of `study`, `compare` and `sweep`. `daifugo.experiments` makes their arms."""
