"""The command that plays a run, from the keys of its manifest that its `id` covers."""

import re
from collections.abc import Sequence
from itertools import groupby
from typing import Any

from daifugo.sim.engine import BEHAVIOUR_VERSION
from daifugo.sim.language import tr
from daifugo.sim.rules.loading import DAIFUGO
from daifugo.sim.rules.spelling import value_text
from daifugo.sim.runner.commands import command_line, command_words, how_to_repeat
from daifugo.sim.runner.manifest import SHEET, TOURNAMENT, JobDescription, Manifest, ManifestArm


def repeat_command(manifest: Manifest) -> str:
    """The command that plays the run's games again into `DIR`, or a sentence if none can.

    If this release would play other games, a sentence that says so comes first.
    """
    if manifest.kind == SHEET:
        return command_line(["daifugo", *arguments_of(manifest), "--out", "DIR"])
    arguments = None
    if not manifest.needs_python:
        size = ["--games", str(manifest.games), "--seed", str(manifest.seed)]
        arguments = [*arguments_of(manifest), *["--record"] * manifest.record, *size]
        arguments += ["--out", "DIR"]
    command = how_to_repeat(arguments, manifest.games, manifest.seed)
    if not manifest.design.get("can_be_typed", True):
        command = tr(
            "Its rule sets were given in Python, so no command repeats this run. Make the same "
            "call there, with games={games}, seed={seed}.",
            games=manifest.games,
            seed=manifest.seed,
        )
    if _has_current_versions(manifest):
        return command
    return tr(
        "This release gives other games for this seed. Use daifugo {release}, which wrote the "
        "run: {command}",
        release=manifest.daifugo_version,
        command=command,
    )


def _has_current_versions(job: JobDescription) -> bool:
    """Whether the engine and each built-in strategy have the behaviour versions that are stored.

    A user's strategy is left out, because reading a run never loads its code.
    """
    if not job.arms:
        from daifugo.sim.casino import job as casino

        return job.engine_version == casino.BEHAVIOUR_VERSION
    if job.engine_version != BEHAVIOUR_VERSION:
        return False
    from daifugo.strategies.api.lookup import BUILT_IN, named

    return all(
        stored.name in BUILT_IN and stored.version == named(stored.name).version
        for stored in job.strategies
        if stored.origin == "built-in"
    )


def arguments_of(job: JobDescription) -> list[str]:
    """What follows `daifugo`, less `--games`, `--seed`, `--record` and `--out`."""
    command, *operands = job.kind.split()
    if command == "casino":
        return _casino_arguments(job, *operands)
    options: dict[str, Any]
    if job.kind == SHEET:
        options = {name: job.design.get(name) for name in ("cells", "tab")}
        sheet = re.sub("^-", "./-", job.design["sheet"])
        return command_words(command, [sheet], rules=DAIFUGO.arguments(job.base_rules), **options)
    if command == "compare":
        operands, options = _comparison(job)
    elif command == "sweep":
        options = _sweep(job)
    else:
        options = {"strategy": _lineup(job.arms[0])}
    if job.kind == TOURNAMENT:
        operands = ["event"]
        options["vary"] = [
            f"{key}={','.join(value_text(arm.label[key]) for arm in job.arms)}"
            for key in job.arms[0].label
        ]
    if job.kind == "study skill":
        options["challenger"] = job.arms[1].label["challenger"]
    options.setdefault("rules", DAIFUGO.arguments(job.base_rules))
    # Any other entry of the design, such as `trainings`, is the option of that name.
    for name in sorted(
        job.design.keys() - options.keys() - {"cells", "rule_sets", "set", "can_be_typed"}
    ):
        options[name] = job.design[name]
    return command_words(command, operands, **options)


def _casino_arguments(job: JobDescription, game: str) -> list[str]:
    from daifugo.sim.casino.options import FAMILIES

    family = FAMILIES[game]
    rules = family.arguments(family.change(family.model(), job.rules))
    specs = [strategy.spec for strategy in job.strategies]
    return command_words("casino", [game], rules=rules, strategy=specs)


def _lineup(arm: ManifestArm) -> list[str]:
    """The values of `--strategy`: one for all players if they are alike, or else one for each."""
    if len(arm.strategies) == 1:
        return arm.strategies
    runs = [(spec, len(list(seats))) for spec, seats in groupby(arm.lineup)]
    return [f"{spec}*{seats}" if seats > 1 else spec for spec, seats in runs]


def _comparison(job: JobDescription) -> tuple[list[str], dict[str, Any]]:
    """Its operands and options. Without `--field` every entrant is a field, so there are several."""
    matchups = [arm.label for arm in job.arms if "challenger" in arm.label]
    entrants = list(dict.fromkeys(label["challenger"] for label in matchups))
    fields = {label["field"] for label in matchups}
    # A spec that starts with "-" would be read as an option, so it must follow --strategy.
    positional = not any(spec.startswith("-") for spec in entrants)
    return entrants if positional else [], {
        "strategy": None if positional else entrants,
        "field": fields.pop() if len(fields) == 1 else None,
        "precision": job.design.get("precision"),
        "level": job.design.get("level"),
    }


def _sweep(job: JobDescription) -> dict[str, Any]:
    from daifugo.analysis.games.columns import RULE_SET
    from daifugo.analysis.studies.contrasts import FIELD
    from daifugo.strategies.api.specs import join_specs

    factors, one_at_a_time = job.design["vary"], job.design["one_at_a_time"]
    cells, challenges = job.arms[: job.design["cells"]], job.arms[job.design["cells"] :]
    # A declared effect may be named like the field, but its values are no text.
    fields = [value for value in factors.get(FIELD, []) if isinstance(value, str)]

    def values_text(key: str) -> str:
        are_names = (key == FIELD and fields) or (key == RULE_SET and "rule_sets" in job.design)
        return join_specs(factors[key]) if are_names else ",".join(map(value_text, factors[key]))

    options = {
        "strategy": None if fields else _lineup(cells[0]),
        "vary": [f"{key}={values_text(key)}" for key in factors_in_order(job)],
        "one_at_a_time": one_at_a_time,
        "challenger": challenges[0].label.get("challenger") if challenges else None,
    }
    if "rule_sets" in job.design:
        options["rules"] = [word for text in job.design["set"] for word in ("--set", text)]
    return options


def factors_in_order(job: JobDescription) -> list[str]:
    """A sweep's factors. JSON does not keep the order of an object's keys, so the cells give it.

    In a factorial the first factor is the last to change, and one at a time it is the first.
    """
    cells, is_factorial = job.arms[: job.design["cells"]], not job.design["one_at_a_time"]
    return sorted(
        job.design["vary"], key=lambda key: _first_change(cells, key), reverse=is_factorial
    )


def _first_change(cells: Sequence[ManifestArm], key: str) -> int:
    """The number of the first cell whose value of a factor is not the first cell's."""
    values = [cell.label.get(key) for cell in cells]
    return next((number for number, value in enumerate(values) if value != values[0]), 0)
