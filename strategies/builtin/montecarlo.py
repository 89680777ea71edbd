"""Search: imagine the hidden hands, and play the game out."""

from typing import Any

from daifugo.sim.compiler.jit import compiled, jit, subroutine
from daifugo.sim.compiler.native import peek, popcount
from daifugo.sim.engine.asking import ask_for_play
from daifugo.sim.engine.game import sit_down
from daifugo.sim.engine.state import Player, State, player_at, table_at
from daifugo.sim.engine.streams import draw_below, start
from daifugo.sim.engine.turn import take_turn
from daifugo.strategies import Play, View, count, find, still_against, strategy
from daifugo.strategies.api.view import player_of
from daifugo.strategies.builtin.choices import choose_by_judgement
from daifugo.strategies.learning.features import MAX_FEATURES, of_table
from daifugo.strategies.learning.files import WeightsFile
from daifugo.strategies.learning.network import obvious, score_of, summed
from daifugo.strategies.search.exact import UNKNOWN, WON, solve
from daifugo.strategies.search.workshop import MAX_CANDIDATES, Policy, Workshop, workshop_at
from daifugo.strategies.search.worlds import sample_hidden_hands

PROOF_POSITIONS, ENDING_POSITIONS = 400, 150
_LEARNED: Any = Policy(find("learned"))
_AUTO: Any = WeightsFile()


@strategy(version=1, cost=40_000, memory=MAX_FEATURES)
def montecarlo(
    view: View,
    playouts: int = 400,
    policy: int = _LEARNED,
    weights: int = _AUTO,
    trust: float = 0.25,
    doubt: float = 12.0,
    ending: int = 10,
) -> Play:
    """Imagines the hidden hands, and plays each choice out. Proves forced wins, and solves endings."""
    return _search(view, workshop_at(policy), playouts, weights, trust, doubt, ending)


@compiled
def _search(
    view: View, shop: Workshop, playouts: int, weights: int, trust: float, doubt: float, ending: int
) -> Play:
    me, candidates, totals = player_of(view), shop.candidates, shop.totals
    only = obvious(view, view.legal_plays())
    if only:
        return only

    shop.world.table = table_at(me.table)
    sample_hidden_hands(shop.world, me)
    rules = shop.world.table.rules
    # Exact search does not branch on what these rules leave to the players' choice.
    if rules.seven_pass or rules.ten_discard or rules.queen_bomber:
        ending = 0
    else:
        root = shop.frames[0]
        root.state = shop.world
        if solve(shop.frames, me, view.unseen, PROOF_POSITIONS) == WON:
            return root.plays[root.tried - 1]

    size = _shortlist(view, shop, weights, doubt)
    # The network's scores are a prior: a head start that counts for less as play-outs add up.
    for n in range(size):
        totals[n] *= trust * abs(rules.points[0] - rules.points[rules.players - 1])
    # Successive halving: each round shares its imagined deals, and drops the worse half.
    while size > 1:
        for _ in range(playouts // (2 if size > 2 else 1) // size):
            if me.stop and peek(me.stop):  # The game will be thrown away.
                return candidates[0]
            sample_hidden_hands(shop.world, me)
            rollout_seed = draw_below(me.stream, 1 << 31)
            for n in range(size):
                totals[n] += rules.points[
                    _place_after(shop, me, candidates[n], rollout_seed, ending) - 1
                ]
            playouts -= size
        _sort(shop, size)
        size = (size + 1) // 2
    return candidates[0]


@compiled
def _shortlist(view: View, shop: Workshop, weights: int, doubt: float) -> int:
    """Rank the plays by the network, and say how many are near enough to the best to be tried."""
    rivals, features, size = still_against(view), view.memory, 0
    shared = summed(weights, features, of_table(view, rivals, features))
    for play in view.legal_plays():
        shop.candidates[size], shop.totals[size] = (
            play,
            score_of(view, weights, shared, rivals, play, features),
        )
        _sort(shop, size + 1)
        size = min(size + 1, MAX_CANDIDATES)
    while size > 1 and shop.totals[size - 1] < shop.totals[0] - doubt:
        size -= 1
    return size


@jit
def _set_up(shop: Workshop, me: Player, rollout_seed: int) -> None:
    shop.game = shop.world
    for seat in range(shop.game.table.rules.players):
        player = player_at(shop.players[seat])
        sit_down(shop.game, seat, player)
        start(player.stream, (rollout_seed << 3 | seat) * 0x2545F491)
        if seat == me.seat:
            player.gave, player.got = me.gave, me.got


@subroutine
def _place_after(shop: Workshop, me: Player, play: Play, rollout_seed: int, ending: int) -> int:
    _set_up(shop, me, rollout_seed)
    game, table = shop.game, shop.game.table
    take_turn(game, play, True)
    while table.playing >> me.seat & 1:
        if ending and popcount(table.playing) == 2 and _cards_in_play(game) <= ending:
            shop.frames[0].state, ending = game, 0
            result = solve(shop.frames, me, 0, ENDING_POSITIONS)
            if result != UNKNOWN:
                return table.best_free_place + (result != WON)
        take_turn(game, ask_for_play(game), True)
    # A fallen champion's place is not settled until the end, but it is the lowest bar later fouls.
    return table.places[me.seat] or table.worst_free_place


@jit
def _cards_in_play(game: State) -> int:
    cards = 0
    for seat in range(game.table.rules.players):
        cards += count(game.hands[seat]) * (game.table.playing >> seat & 1)
    return cards


@jit
def _sort(shop: Workshop, size: int) -> None:
    """Best first. There are few, so by insertion."""
    plays, totals = shop.candidates, shop.totals
    for n in range(1, size):
        while n and totals[n] > totals[n - 1]:
            plays[n], plays[n - 1] = plays[n - 1], plays[n]
            totals[n], totals[n - 1] = totals[n - 1], totals[n]
            n -= 1


montecarlo._at_least(playouts=0, trust=0, doubt=0, ending=0)
choose_by_judgement(montecarlo)
