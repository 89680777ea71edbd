"""A program on a pipe, which imports nothing of daifugo. It sheds its weakest cards, most at once.

daifugo compare 'program:cmd=(python examples/bot.py)' random --games 1000
"""

import json
import sys

RANKS = "3456789TJQKA2"


def cost(play: str, is_reversed: bool) -> tuple[int, int]:
    """Weak plays come first, and then large ones. Jokers are kept back, and a pass comes last."""
    cards = play.split()
    if play == "pass" or "JK" in play:
        return len(RANKS) + (play == "pass"), 0
    rank = RANKS.index(cards[0][1])
    return len(RANKS) - 1 - rank if is_reversed else rank, -len(cards)


for line in sys.stdin:
    question = json.loads(line)
    answer = question["legal"][0]  # Cards to give or discard are listed from the lowest up.
    if question["ask"] == "play":
        is_reversed = question["revolution"] != question["jack_back"]
        answer = min(question["legal"], key=lambda play: cost(play, is_reversed))
    print(answer, flush=True)
