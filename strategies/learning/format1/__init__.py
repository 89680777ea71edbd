"""The small network of weights format 1, which `learned` and `montecarlo` ship with."""
