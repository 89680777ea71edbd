"""A fast Monte Carlo simulator of the card game Daifugo (大富豪).

The names here and in `daifugo.strategies` are public, and are kept. All else is internal.
"""

import lazy_loader

# __init__.pyi lists the names. Each is imported on first use, so `daifugo --help` stays quick.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
