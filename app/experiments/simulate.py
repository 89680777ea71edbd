"""`daifugo simulate`: a run with one set of rules and one lineup."""

from daifugo.arguments import takes
from daifugo.experiments.launch import as_run, batch_for, fill_seats, start
from daifugo.requests import SimulateRequest
from daifugo.sim.compiler.records import allocate
from daifugo.sim.engine.cards import JOKER, NATURALS
from daifugo.sim.engine.rulebook import Rulebook, write_rulebook
from daifugo.sim.errors import InputError
from daifugo.sim.game import text_argument
from daifugo.sim.jobs.batch import Arm
from daifugo.sim.language import tr
from daifugo.sim.records.notation import cards_text
from daifugo.sim.records.typed_cards import read_cards
from daifugo.sim.rules.loading import DAIFUGO
from daifugo.sim.rules.options import Rules
from daifugo.sim.runner.run import RunResult
from daifugo.stored.run import Run
from daifugo.strategies.api.lookup import find_all


@takes(SimulateRequest)
def simulate(request: SimulateRequest) -> Run:
    """Play games, and store them. Without `out`, they last only as long as the `Run`."""
    return as_run(play(request))


def play(request: SimulateRequest) -> RunResult:
    rules = DAIFUGO.load(request.rules, request.options)
    lineup = fill_seats(find_all(request.strategy), rules.players)
    design = {} if request.hand is None else {"hand": _given_hand(request.hand, rules)}
    return start(
        batch_for(request, "simulate", rules, [Arm(rules, lineup)], None, **design), request
    )


def _given_hand(text: object, rules: Rules) -> str:
    """The cards in the usual notation, if some deal under these rules could give them to a player."""
    rulebook = allocate(Rulebook)[0]
    write_rulebook(rulebook, rules)
    cards = read_cards(text_argument("hand", text), int(rulebook.deck), scatter=True)
    naturals = (cards & NATURALS).bit_count()
    size, largest = (
        naturals + cards // JOKER,
        min(rules._largest_deal, rules._cards_dealt - rules.jokers + cards // JOKER),
    )
    if not 1 <= size <= largest:
        raise InputError(
            tr(
                "hand has {size} cards. Under these rules it can have from 1 to {largest}.",
                size=size,
                largest=largest,
            )
        )
    return cards_text(cards)
