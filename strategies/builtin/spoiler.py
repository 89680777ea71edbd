"""A player who tries to bring the champion down, as the house-rules blog advises."""

from daifugo.strategies import NOBODY, PASS, Play, View, count, strategy
from daifugo.strategies.builtin.beliefs import chance_play_holds
from daifugo.strategies.builtin.counter import beliefs_by_counting
from daifugo.strategies.builtin.evaluation import (
    BELOW_ANY_SCORE,
    DECISIVE,
    best_play,
    candidate_plays,
    chooses_by_evaluation,
    foul_cost,
    plays_saved_by_sequences,
    score_play,
)
from daifugo.strategies.builtin.weights import TUNED

# A champion with this many cards or fewer is nearly out.
NEARLY_OUT = 4
# Until the champion is nearly out, obstructing them is worth this fraction of `spite`.
EARLY_SPITE = 0.4


@chooses_by_evaluation
@strategy(version=1, cost=14)
def spoiler(view: View, spite: float = 1.0, foul: bool = True) -> Play:
    """Plays as `counter`, but keeps the lead from the champion; as the poorest, even by a foul.

    `spite` is what obstructing the champion is worth, and `foul` is whether it may foul to do so.
    """
    weights, champion = TUNED, view.champion
    # It counts as `counter` does by default: not every rank, but with the exchange.
    beliefs = beliefs_by_counting(view, False, True)
    if (
        champion == NOBODY
        or champion == view.seat
        or not view.is_playing(champion)
        or view.has_fallen(champion)
    ):
        return best_play(view, weights, beliefs)

    champion_on_top = not view.leading and view.owner == champion
    nearly_out = view.cards_left(champion) <= NEARLY_OUT
    bonus = spite * (1 if nearly_out else EARLY_SPITE)
    will_foul = foul and view.previous_place(view.seat) == view.rules.players
    a_foul_topples = view.rules.miyako_ochi and view.rules.miyako_ochi_on_foul

    plays_saved = plays_saved_by_sequences(view, view.hand)
    best, best_score = PASS, BELOW_ANY_SCORE
    for play in candidate_plays(view):
        score = -foul_cost(view, weights, play)
        if play != PASS:
            if will_foul and a_foul_topples and count(play) == count(view.hand):
                score = DECISIVE  # Going out topples the champion, even by a foul.
            elif will_foul and champion_on_top and nearly_out:
                score = 0.0  # The champion must be stopped now, whatever a foul would cost.
            # It earns the bonus for beating the champion's play, for winning the lead while the
            # champion could still take it, and for playing more cards than the champion holds.
            score += score_play(view, weights, beliefs, plays_saved, play) + bonus * champion_on_top
            if not view.has_passed(champion):
                hold_chance = chance_play_holds(view, weights, beliefs, play, view.would_lock(play))
                score += bonus * hold_chance * (not view.leading)
                score += bonus * (count(play) > view.cards_left(champion))
        if score > best_score:
            best, best_score = play, score
    return best
