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
        weaker = view.strength(play) < view.strength(best)
        as_weak_but_larger = view.strength(play) == view.strength(best) and count(play) > count(
            best
        )
        if best == PASS or weaker or as_weak_but_larger:
            best = play
    worth_saving = view.strength(best) > limit and count(view.hand) > 5
    return PASS if worth_saving and not view.leading else best
