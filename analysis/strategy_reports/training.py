"""What a report says of trained players: how they practised, and if they are away from their rules.

For a stored run it goes by the manifest alone, so it opens no weights file and runs no user's code.
"""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from daifugo.sim.language import tr
from daifugo.sim.rules.loading import DAIFUGO
from daifugo.sim.rules.options import Rules
from daifugo.sim.runner.manifest import Manifest, ManifestArm, ManifestStrategy


def training_lines(manifest: Manifest) -> list[tuple[str, str]]:
    """A line of the report's setting, if any player may practise."""
    phrases = []
    ready = dict.fromkeys(entry.shipped for entry in manifest.practice if not entry.digests)
    if ready:
        phrases.append(tr("shipped weights ({names}), with no practice", names=", ".join(ready)))
    practised = [entry for entry in manifest.practice if entry.digests]
    for games in dict.fromkeys(entry.games for entry in practised):
        entries = [entry for entry in practised if entry.games == games]
        phrases.append(
            tr(
                "practice of {games:,} games from shipped weights ({names}), rule sets: "
                "{rule_sets}, trainings: {trainings}",
                games=games,
                names=", ".join(dict.fromkeys(entry.shipped for entry in entries)),
                rule_sets=len({tuple(entry.digests) for entry in entries}),
                trainings=manifest.trainings,
            )
        )
    return [(tr("Training"), "; ".join(phrases))] if phrases else []


def training_method(manifest: Manifest) -> list[str]:
    if manifest.trainings > 1:
        return [
            tr(
                "The sets are shared among {trainings} independent practices from the same shipped "
                "weights, and each interval also covers the variance between them.",
                trainings=manifest.trainings,
            )
        ]
    if manifest.weights_digests:
        return [
            tr(
                "The intervals hold for this one practice. With --trainings they would also cover "
                "the variance between practices."
            )
        ]
    return []


def away_warnings(manifest: Manifest) -> list[str]:
    """A warning for each strategy whose weights are used under rules that they do not suit."""
    homes = {}
    for strategy in manifest.strategies:
        stored = manifest.away_from.get(strategy.spec, [])
        homes[strategy.spec] = [DAIFUGO.change(Rules(), options) for options in stored]
        if strategy.origin == "built-in" and "weights" in strategy.parameters:
            homes[strategy.spec] += _rules_left(manifest, strategy)
    return warnings_of_homes(homes)


def warnings_of_homes(homes: Mapping[str, Iterable[Rules]]) -> list[str]:
    """`homes` has, for each spec, the rules that it was trained under and does not play under."""
    described = {spec: map(DAIFUGO.describe, dict.fromkeys(each)) for spec, each in homes.items()}
    return [
        tr(
            "{strategy} was trained under {rules}, and plays under other rules here, so "
            "these figures partly measure how well it copes. By default, expert practises "
            "under each rule set.",
            strategy=spec,
            rules=rules,
        )
        for spec, each in described.items()
        if (rules := "; ".join(each))
    ]


def rules_left_by(player: Any, rules: Rules, base_rules: Rules) -> list[Rules]:
    """The rules of each network that a live strategy plays with, unless they are like `rules`."""
    homes = [
        home
        for resource in player._resources.values()
        for home in resource.rules_left(player._values, rules, base_rules)
    ]
    for other in (*player._helpers, *player._called.values()):
        homes += rules_left_by(other, rules, base_rules)
    return homes


def _rules_left(manifest: Manifest, strategy: ManifestStrategy) -> Iterator[Rules]:
    """The rules that its weights were trained under, for each arm where they are not at home."""
    from daifugo.strategies.learning.rule_distance import suits

    networks = list(_networks(strategy.name, strategy.parameters))
    for arm in manifest.arms:
        if arm.replay_of is None and strategy.spec in arm.lineup:
            for weights, games in networks:
                home = _trained_under(manifest, arm, weights, games)
                if home and not suits(home, arm.rules):
                    yield home


def _networks(name: str, values: Mapping[str, Any]) -> Iterator[tuple[Any, set[int]]]:
    """Each weights parameter, with its games of practice, of a built-in strategy and its policy."""
    from daifugo.strategies.api import parameters
    from daifugo.strategies.api.lookup import BUILT_IN, named
    from daifugo.strategies.api.specs import split_parameters
    from daifugo.strategies.learning.parameter import WeightsFile

    defaults = named(name)._code.defaults if name in BUILT_IN else {}
    values = {**parameters.stored(defaults), **values}
    for key, default in defaults.items():
        if isinstance(default, WeightsFile):
            weights = type(default)(values[key])
            yield weights, set(map(int, weights.practice_games(values)))
        elif isinstance(default, parameters.Resource):
            spec = values[key][1:-1] if values[key].startswith("(") else values[key]
            policy, _, listed = spec.partition(":")
            if policy in BUILT_IN:
                its_defaults = named(policy)._code.defaults
                yield from _networks(policy, split_parameters(listed, spec, its_defaults))


def _trained_under(
    manifest: Manifest, arm: ManifestArm, weights: Any, games: set[int]
) -> Rules | None:
    """None if they were practised for this arm, or if the run is too old to say."""
    if games:
        entries = (e for e in manifest.practice if arm.number in e.arms and e.games in games)
        return next((DAIFUGO.preset(e.shipped) for e in entries if not e.digests), None)
    if weights.spec == "auto":
        return DAIFUGO.preset(weights.nearest_shipped(manifest.base_rules))
    if weights.spec in weights.shipped:
        return DAIFUGO.preset(weights.spec)
    options = manifest.trained_under.get(weights.spec)
    return None if options is None else DAIFUGO.change(Rules(), options)
