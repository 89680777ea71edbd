"""The baseline: no judgement at all."""

from daifugo.strategies import Cards, Play, View, lowest_rank, strategy


@strategy(version=1, cost=2)
def random(view: View) -> Play:
    """Uniform over the legal plays, the pass being one of them. Gives random cards."""
    return view.random_play()


@random.give
@random.tribute
@random.pass_on
@random.discard
def _choose_cards(view: View, offered: Cards, number: int) -> Cards:
    return view.random_cards(offered, number)


@random.name_rank
def _name_rank(view: View, offered: Cards, number: int) -> int:
    return lowest_rank(view.random_cards(offered, 1))


@random.pass_to
def _choose_seat(view: View, cards: Cards, next_seat: int) -> int:
    while True:
        seat = view.random_below(view.rules.players)
        if seat != view.seat and view.is_playing(seat):
            return seat
