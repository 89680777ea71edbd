"""A jitted strategy.

daifugo simulate --strategy examples/cautious.py:cautious:limit=9 --games 100000 --out runs/cautious
"""

from daifugo.strategies import PASS, Play, View, count, strategy


@strategy
def cautious(view: View, limit: int = 11) -> Play:
    """Plays its weakest cards, but none stronger than `limit` until its hand is short."""
    best = PASS
    for play in view.legal_plays():
        if play == PASS:
            continue
        if best == PASS or (view.strength(play), -count(play)) < (
            view.strength(best),
            -count(best),
        ):
            best = play
    saving = view.strength(best) > limit and count(view.hand) > 5
    return PASS if saving and not view.leading else best
