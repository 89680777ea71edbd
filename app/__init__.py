"""A fast Monte Carlo simulator of the card game Daifugo (大富豪).

The names here and in `daifugo.strategies` are public, and are kept. All else is internal.
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from daifugo import strategies
    from daifugo.analysis.render.transcript import transcript
    from daifugo.analysis.run import Run, load
    from daifugo.experiments.casino import casino
    from daifugo.experiments.compare import compare
    from daifugo.experiments.replay import replay
    from daifugo.experiments.simulate import simulate
    from daifugo.experiments.study import study
    from daifugo.experiments.sweep import sweep
    from daifugo.sim.errors import DaifugoError, DaifugoWarning, InputError, StrategyError
    from daifugo.sim.game import Game
    from daifugo.sim.records.notation import hand_text
    from daifugo.sim.records.verify import verify
    from daifugo.sim.rules.loading import presets, rule_file, rules
    from daifugo.sim.rules.options import Rules
    from daifugo.strategies.learning.training import train
    from daifugo.uecda.client import uecda_client

__all__ = [
    "DaifugoError",
    "DaifugoWarning",
    "Game",
    "InputError",
    "Rules",
    "Run",
    "StrategyError",
    "casino",
    "compare",
    "hand_text",
    "load",
    "presets",
    "replay",
    "rule_file",
    "rules",
    "simulate",
    "strategies",
    "study",
    "sweep",
    "train",
    "transcript",
    "uecda_client",
    "verify",
]

# Imported on first use, so that `daifugo --help` loads nothing heavy.
_HOMES = {
    "experiments.casino": "casino",
    "experiments.replay": "replay",
    "analysis.run": "Run load",
    "experiments.simulate": "simulate",
    "experiments.compare": "compare",
    "experiments.study": "study",
    "experiments.sweep": "sweep",
    "analysis.render.transcript": "transcript",
    "sim.errors": "DaifugoError DaifugoWarning InputError StrategyError",
    "sim.game": "Game",
    "sim.notation": "hand_text",
    "sim.rules.loading": "presets rule_file rules",
    "sim.rules.options": "Rules",
    "sim.records.verify": "verify",
    "strategies.learning.training": "train",
    "uecda.client": "uecda_client",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name == "strategies":
            return importlib.import_module("daifugo.strategies")
        for home, names in _HOMES.items():
            if name in names.split():
                return getattr(importlib.import_module(f"daifugo.{home}"), name)
        raise AttributeError(f"module 'daifugo' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
