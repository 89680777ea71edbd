"""The rules as a network sees them: a few named numbers, which are all 0 for the federation's.

They describe what the rules do, and not how they are written. So two rule sets that differ only in
an effect's name, the scale of the points or an option that changes nothing get the same player.
"""

import math
from collections import defaultdict
from functools import lru_cache

from daifugo.sim.rules.effects import CATALOGUE, RANKS, Effect
from daifugo.sim.rules.loading import DAIFUGO
from daifugo.sim.rules.options import OPTIONS, Rules
from daifugo.sim.rules.spelling import value_text

# These have no feature of their own. Either they cannot bear on a decision, or the position's and
# the moves' features show all that they do.
_UNSEEN = {
    *("last_game_bonus", "reseat_every", "reseat_by_place", "deal_from", "first_lead"),
    *("opening_card_required", "unbeatable_clears", "foul_clears", "cataclysm"),
    *("joker_past_end", "sequence_overlap", "jack_back_toggles", "joker_locks", "lock_max_size"),
    *("foul_spade_three", "foul_spade_three_any"),
}
_DESCRIBED_OTHERWISE = {"blind_cards", "games_per_set", "points", "exchange", *CATALOGUE}
# Roughly the share of a rank's plays that have each size, and that follow a play of equal rank.
_SHARE_BY_SIZE = {1: 0.5, 2: 0.3, 3: 0.15, 4: 0.05}
_SHARE_OF_EQUALS = 0.2
_MOST_OF_AN_ACTION = 2.0


@lru_cache(maxsize=8192)  # This holds all the cells of the largest sweep.
def rule_features(rules: Rules) -> dict[str, float]:
    """The features that are not 0."""
    these, usual = _described(rules), _FEDERATIONS.copy()
    differences = {name: round(these[name] - usual[name], 3) for name in sorted({*these, *usual})}
    return {name: value for name, value in differences.items() if value}


def _described(rules: Rules) -> defaultdict[str, float]:
    features: defaultdict[str, float] = defaultdict(float)
    for option in OPTIONS:
        if _shows_in_play(rules, option):
            features[f"{option}={value_text(getattr(rules, option))}"] = 1
    has_later_games = rules.games_per_set > 1
    exchange = (*rules.exchange, 0) if has_later_games else (0,)
    features["one game"] = not has_later_games
    features["players"] = rules.players / 4
    features["hand size"] = rules._cards_dealt / rules.players / 8
    features["hidden cards"] = math.sqrt(rules.blind_cards) / 3
    features["outer exchange"] = min(exchange[0], 4) / 2
    features["inner exchange"] = min(sum(exchange[1:]), 4) / 2
    _describe_points(rules.points, features)
    _describe_effects(rules, features)
    return features


def _shows_in_play(rules: Rules, option: str) -> bool:
    """Whether the option has an unusual value that a player should know of."""
    value = getattr(rules, option)
    if option in _UNSEEN | _DESCRIBED_OTHERWISE or value == Rules.model_fields[option].default:
        return False
    # From these values up, a limit is never reached, or hardly ever.
    out_of_reach = {
        "group_max": min(5, rules.suits + rules.jokers),
        "passes_to_clear": rules.players - 1 + rules.owner_may_continue,
        "sequence_revolution_min": 7,
    }
    if option in out_of_reach and value >= out_of_reach[option]:
        return False
    return DAIFUGO.missing_need(rules, option) is None


def _describe_points(points: tuple[int, ...], features: dict[str, float]) -> None:
    """How far the top two and the bottom two places are from even steps, on a range of 2."""
    spread, last = max(points) - min(points), len(points) - 1
    if not spread:
        return
    mean = sum(points) / len(points)
    for name, place in {"first": 0, "second": 1, "last but one": last - 1, "last": last}.items():
        in_even_steps = 1 - 2 * place / last
        features[f"points of the {name}"] = 2 * (points[place] - mean) / spread - in_even_steps
    features["a later place has more points"] = list(points) != sorted(points, reverse=True)


def _describe_effects(rules: Rules, features: dict[str, float]) -> None:
    """For each action: how much of it there is, and whether it goes with strong ranks or weak."""
    shares: dict[str, dict[tuple[str, int], float]] = defaultdict(dict)  # By rank and size.
    for effect in rules._effects_in_force:
        groups = _groups_that_fire(effect, rules)
        rarity = _SHARE_OF_EQUALS if effect.follows == "equal" else 1
        for action in _what_it_does(effect, rules):
            for group, share in groups.items():
                is_idle = action == "clear" and group == ("JK", 2)  # Nothing beats those anyway.
                if not is_idle:
                    shares[action][group] = max(shares[action].get(group, 0), share * rarity)
    for action, groups in shares.items():
        total = math.fsum(groups.values())
        leaning = math.fsum(
            share * (RANKS.index(rank) / 6 - 1) for (rank, _), share in groups.items()
        )
        if total:
            features[action] = min(math.sqrt(total), _MOST_OF_AN_ACTION)
            features[f"{action} by strength"] = features[action] * leaning / total


def _groups_that_fire(effect: Effect, rules: Rules) -> dict[tuple[str, int], float]:
    jokers = 0 if effect.natural else rules.jokers
    return {
        (rank, size): share
        for rank in (effect.ranks or RANKS if effect.can_fire(rules) else ())
        for size, share in _SHARE_BY_SIZE.items()
        if size in (effect.sizes or _SHARE_BY_SIZE)
        and size <= min(jokers if rank == "JK" else rules.suits + jokers, rules.group_max or size)
    }


def _what_it_does(effect: Effect, rules: Rules) -> set[str]:
    same_as = {"last_revolution": "revolution"}
    if effect.until == "clear":
        same_as["revolution"] = "back"
    actions = {same_as.get(action, action) for action in effect.action}
    if rules.players == 2:
        actions.discard("reverse")
    if effect.optional:
        actions.add("optional")
    if effect.follows == "equal" and not rules.equal_rank:
        actions.add("equals may follow")
    return actions


_FEDERATIONS = _described(Rules())
