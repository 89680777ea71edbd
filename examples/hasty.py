"""A plain Python strategy: slower than a jitted one, but free to use any library.

daifugo simulate --strategy examples/hasty.py:hasty --games 2000 --out runs/hasty
"""

from daifugo.strategies import PASS, Play, View, count, strategy


@strategy(jit=False)
def hasty(view: View) -> Play:
    """Sheds as many cards as it can, the weakest first, and never chooses to pass."""
    plays = [play for play in view.legal_plays() if play != PASS]
    return max(plays, key=lambda play: (count(play), -view.strength(play)))
