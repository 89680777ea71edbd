"""What a report says of trained players: their trainings, and whether they are away from their rules.

For a stored run it goes by the manifest alone, so it opens no weights file and runs no user's code.
"""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from daifugo.sim.language import tr
from daifugo.sim.rules.loading import DAIFUGO
from daifugo.sim.rules.options import Rules
from daifugo.sim.runner.manifest import Manifest, ManifestArm, ManifestStrategy


def training_lines(manifest: Manifest) -> list[tuple[str, str]]:
    """A line of the report's setting, if trainings took turns or a practice was stored."""
    phrases = [
        tr("shipped weights ({names}), with no practice", names=entry.shipped)
        if not entry.digests
        else tr(
            "practice of {games:,} games from shipped weights ({names})",
            games=entry.games,
            names=entry.shipped,
        )
        for entry in manifest.practice
    ]
    if manifest.trainings > 1:
        phrases.append(tr("{trainings} trainings share the sets", trainings=manifest.trainings))
    return [(tr("Training"), "; ".join(dict.fromkeys(phrases)))] if phrases else []


def training_method(manifest: Manifest) -> list[str]:
    if manifest.trainings > 1:
        return [
            tr(
                "The sets are shared among {trainings} trainings of the players, and each interval "
                "also covers the variance between them.",
                trainings=manifest.trainings,
            )
        ]
    is_fixed = [
        each
        for each in manifest.strategies
        if each.origin == "built-in" and "practice" in each.parameters
    ]
    if is_fixed:
        return [
            tr("The intervals hold for this one training, and leave out how another would differ.")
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
            "these figures partly measure how well it copes. By default, expert plays "
            "any rules.",
            strategy=spec,
            rules=rules,
        )
        for spec, each in described.items()
        if (rules := "; ".join(each))
    ]


def _rules_left(manifest: Manifest, strategy: ManifestStrategy) -> Iterator[Rules]:
    """The rules that its weights were trained under, for each arm where they are not at home."""
    if strategy.parameters["weights"] == "auto" and "member" in strategy.parameters:
        return  # It plays any rules, which spares a report the import of the networks' code.
    from daifugo.strategies.learning.rule_distance import suits

    networks = list(_networks(strategy.name, strategy.parameters))
    for arm in manifest.arms:
        if arm.replay_of is None and strategy.spec in arm.lineup:
            for weights, practice in networks:
                home = _trained_under(manifest, arm, weights, practice)
                if home and not suits(home, arm.rules):
                    yield home


def _networks(name: str, values: Mapping[str, Any]) -> Iterator[tuple[Any, int]]:
    """Each weights parameter, with its games of practice, of a built-in strategy and its policy."""
    from daifugo.strategies.api import parameters
    from daifugo.strategies.api.lookup import BUILT_IN, named
    from daifugo.strategies.api.specs import split_parameters
    from daifugo.strategies.learning.parameter import WeightsFile

    defaults = named(name)._code.defaults if name in BUILT_IN else {}
    values = {**parameters.stored(defaults), **values}
    for key, default in defaults.items():
        if isinstance(default, WeightsFile):
            yield type(default)(values[key]), int(values.get("practice", 0))
        elif isinstance(default, parameters.Resource):
            spec = values[key][1:-1] if values[key].startswith("(") else values[key]
            policy, _, listed = spec.partition(":")
            if policy in BUILT_IN:
                its_defaults = named(policy)._code.defaults
                yield from _networks(policy, split_parameters(listed, spec, its_defaults))


def _trained_under(
    manifest: Manifest, arm: ManifestArm, weights: Any, practice: int
) -> Rules | None:
    """None if they play any rules, or were practised for this arm, or if the run does not say."""
    if weights.is_file:
        options = manifest.trained_under.get(weights.spec)
        return None if options is None else DAIFUGO.change(Rules(), options)
    entries = (each for each in manifest.practice if arm.number in each.arms and not each.digests)
    unpractised = next((each.shipped for each in entries if each.games == practice), None)
    preset = weights.preset_for(manifest.base_rules) or unpractised
    return DAIFUGO.preset(preset) if preset else None
