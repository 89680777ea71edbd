"""What programs written against a release may use. It only ever grows."""

import inspect

import click

import daifugo
from daifugo.cli import main
from daifugo.sim.casino.options import FAMILIES
from daifugo.sim.rules.options import choices
from daifugo.sim.runner.run import RunOptions
from helpers import ROOT


def _callable(name, function):
    yield name
    for n, each in enumerate(inspect.signature(function).parameters.values()):
        where = each.name if each.kind == each.KEYWORD_ONLY else f"{n}: {each.name}"
        default = "" if each.default is each.empty else f" = {each.default!r}"
        if each.kind != each.VAR_KEYWORD:
            yield f"{name}({where}{default})"


def _names(module):
    for name in module.__all__:
        value = getattr(module, name)
        value, name = getattr(value, "py_func", value), f"{module.__name__}.{name}"
        yield from _callable(name, value) if inspect.isfunction(value) else [name]
        if value is daifugo.Game:
            yield from _callable(name, value)
        if value in (
            daifugo.Game,
            daifugo.Report,
            daifugo.Run,
            daifugo.strategies.Strategy,
            daifugo.strategies.View,
        ):
            for member, each in inspect.getmembers_static(value):
                each, full = getattr(each, "py_func", each), f"{name}.{member}"
                if not member.startswith("_"):
                    yield from _callable(full, each) if inspect.isfunction(each) else [full]


def public():
    yield from _names(daifugo)
    yield from _names(daifugo.strategies)
    yield from (f"run keyword {name}" for name in RunOptions.__annotations__)
    for name, command in main.commands.items():
        flags = (each for each in command.params if isinstance(each, click.Option))
        yield from (f"daifugo {name} {flag}" for each in flags for flag in each.opts)
    for name, strategy in daifugo.strategies.available().items():
        yield f"strategy {name}"
        yield from (f"strategy {name}:{parameter}" for parameter in strategy.parameters)
    yield from (f"preset {name}" for name in daifugo.presets())
    for option, value in daifugo.rules():
        yield f"option {option}"
        if isinstance(value, str):  # Strategies see a word as its position.
            yield from (f"option {option} {n}: {word}" for n, word in enumerate(choices(option)))
    for game, kind in FAMILIES.items():
        yield from (f"{game} option {option}" for option in kind.model.model_fields)


def test_no_public_name_goes_or_comes_by_accident():
    kept = set((ROOT / "tests" / "public.txt").read_text(encoding="utf-8").splitlines())
    assert kept - set(public()) == set(), "Programs that use these would break."
    assert set(public()) - kept == set(), "Add these to public.txt, if they can be kept for good."
