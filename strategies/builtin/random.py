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
