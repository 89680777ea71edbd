"""A strategy that plays as `heuristic` does, except that it keeps its jokers until late.

daifugo compare examples/hoarder.py heuristic --games 20000
"""

from daifugo.strategies import PASS, Play, View, count, count_jokers, find, strategy

heuristic = find("heuristic")


@strategy
def hoarder(view: View, late: int = 5) -> Play:
    """Passes where heuristic would follow with a joker, while it holds more than `late` cards."""
    play = heuristic(view)
    if count_jokers(play) and not view.leading and count(view.hand) > late:
        return PASS
    return play
