"""The blog's other tip: bring the champion down."""

from daifugo.strategies import NOBODY, PASS, Play, View, count, strategy
from daifugo.strategies.builtin.choices import choose_by_judgement
from daifugo.strategies.builtin.counter import counted_rivals
from daifugo.strategies.builtin.evaluation import (
    DECISIVE,
    TUNED,
    best_play,
    chance_to_hold,
    foul_risk,
    merit,
    saved_by_sequences,
    sensible_plays,
)

NEARLY_OUT = 4  # Cards.


@strategy(version=1, cost=14)
def spoiler(view: View, spite: float = 1.0, foul: bool = True) -> Play:
    """Plays as `counter`, but keeps the lead from the champion; as the poorest, even by a foul."""
    weights, rivals, champion = TUNED, counted_rivals(view, False, True), view.champion
    if champion == NOBODY or champion == view.seat or not view.is_playing(champion):
        return best_play(view, weights, rivals)

    on_top = not view.leading and view.owner == champion
    nearly_out = view.cards_left(champion) <= NEARLY_OUT
    pressure = spite * (1 if nearly_out else 0.4)
    reckless = foul and view.previous_place(view.seat) == view.rules.players
    a_foul_topples = view.rules.miyako_ochi and view.rules.miyako_ochi_on_foul

    best, most, saved = PASS, -1e9, saved_by_sequences(view, view.hand)
    for play in sensible_plays(view):
        worth = -foul_risk(view, weights, play)
        if play != PASS:
            if reckless and a_foul_topples and count(play) == count(view.hand):
                worth = DECISIVE
            elif reckless and on_top and nearly_out:
                worth = 0.0
            worth += merit(view, weights, rivals, saved, play) + pressure * on_top
            if not view.has_passed(champion):
                held = chance_to_hold(view, weights, rivals, play, view.would_lock(play))
                worth += pressure * held * (not view.leading)
                worth += pressure * (count(play) > view.cards_left(champion))
        if worth > most:
            best, most = play, worth
    return best


choose_by_judgement(spoiler)
