"""What each command that plays or judges games can be asked: its arguments, declared once.

A field here is a keyword of the Python function and an option of the command, with its help in
both. A field of `RunRequest` or `DaifugoRequest` is shared by every command that builds on it.
`daifugo --help` reads this file, so it imports nothing that is slow to load.
"""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from os import PathLike
from typing import TYPE_CHECKING, Annotated, Any, TypeAlias

from daifugo.arguments import COUNT, Keyword, Operand, Option, Request, settings
from daifugo.sim.errors import whole_number

if TYPE_CHECKING:
    from collections.abc import Iterable, Mapping

    from daifugo.sim.rules.loading import Options, RulesLike
    from daifugo.sim.rules.spelling import Setting
    from daifugo.strategies.api.lookup import Lineup, StrategyLike

    Vary: TypeAlias = Mapping[str, Iterable[object]] | Iterable[Setting]
    # Either {"lead": (0, 3)}, or texts as `--range` takes them: ["lead=0:3"].
    RangesLike: TypeAlias = Mapping[str, str | Iterable[float]] | Iterable[str]

Numbers: TypeAlias = str | int | Sequence[int]


class _Default(str):
    """A default that can be told from the same text when a user gives it."""


DEFAULT_PLAYER = _Default("expert")


def _check_level(name: str, value: object) -> float:
    from daifugo.analysis.stats.figures import check_level

    return check_level(value)


def _check_trainings(name: str, value: object) -> int | None:
    from daifugo.sim.runner.manifest import MAX_TRAININGS

    return None if value is None else whole_number(name, value, 1, MAX_TRAININGS)


# The arguments that several requests have, each in its own position or with its own default.
_Rules: TypeAlias = Annotated[
    "RulesLike",
    Option(
        "A preset or a TOML rule file; see `daifugo rules`.",
        "NAME|FILE",
        doc="A preset, a rule file or `Rules`.",
        in_flags=False,
    ),
]
_Changes: TypeAlias = Annotated[
    "Options",
    Option(
        "Change one option of the rules. May be repeated.",
        "KEY=VALUE",
        doc="A dict of changes to the rules.",
        flag="--set",
        in_flags=False,
        multiple=True,
        callback=settings,
    ),
]
_Lineup: TypeAlias = Annotated[
    "Lineup",
    Option(
        "NAME, NAME:KEY=VALUE,... or FILE.py:NAME. Once for all players, or once for each; "
        "'SPEC*N' fills N seats. See `daifugo strategies`.",
        "SPEC",
        doc="A spec or a strategy for all players, or a list with one for each.",
        multiple=True,
    ),
]
_Subject: TypeAlias = Annotated["StrategyLike", Operand("SPEC", "A spec or a strategy.")]
_Field: TypeAlias = Annotated["StrategyLike", Option("Plays the other seats.", "SPEC")]
_Games: TypeAlias = Annotated[int, Option("How many, rounded up to whole sets.", type=COUNT)]
_Seed: TypeAlias = Annotated[int | None, Option("Drawn and shown if not given.", "K", type=int)]
_Level: TypeAlias = Annotated[float, Option("The intervals' confidence.", check=_check_level)]
_Workers: TypeAlias = Annotated[
    int | None,
    Option(
        "Cores to use.  [default: all]",
        "W",
        doc="Cores to use; all by default. The results do not depend on it.",
        in_flags=False,
        type=int,
    ),
]
_Shard: TypeAlias = Annotated[
    str | tuple[int, int] | None,
    Option(
        "Play only the I-th of N shares, from 1.",
        "I/N",
        doc='`"i/n"` or `(i, n)`: play only the i-th of n shares of the run, from 1.',
    ),
]
_Scheduler: TypeAlias = Annotated[
    Any,
    Option(
        "Play on this Dask cluster.",
        "ADDRESS",
        doc="A Dask scheduler's address, or a `distributed.Client`, to play on.",
    ),
]
_Progress: TypeAlias = Annotated[bool, Keyword("Show progress on standard error.")]


@dataclass(kw_only=True)
class RunRequest(Request):
    """How a run of any game is played and stored. Each field is a keyword of `run_job`."""

    games: _Games
    seed: Annotated[int | None, Option("Drawn, shown and stored if not given.", "K", type=int)] = (
        None
    )
    workers: _Workers = None
    out: Annotated[
        str | PathLike[str] | None,
        Option(
            "The run's folder. Without it, the games are not kept.",
            "DIR",
            doc="The run's folder, which `load` opens. Without it, a temporary one is used.",
        ),
    ] = None
    overwrite: Annotated[
        bool,
        Option(
            "Replace the run that is in DIR, and files that are not unedited exports.",
            doc="Replace the run that is in `out`.",
        ),
    ] = False
    resume: Annotated[
        bool,
        Option(
            "Finish that run, or with more --games extend it.",
            doc="Finish the run that is in `out`, or with more `games` extend it.",
        ),
    ] = False
    shard: _Shard = None
    scheduler: _Scheduler = None
    progress: _Progress = False


@dataclass(kw_only=True)
class DaifugoRequest(RunRequest):
    """What `simulate`, `study`, `compare` and `sweep` share, and the casino games do not."""

    record: Annotated[bool, Option("Store every turn as well.")] = False
    trainings: Annotated[
        int | None,
        Option(
            "Share the sets among K of expert's trainings, in place of all eight.",
            "K",
            doc="Share the sets among this many of `expert`'s trainings, in place of all eight.",
            check=_check_trainings,
            in_design=True,
            type=COUNT,
        ),
    ] = None


@dataclass
class SimulateRequest(DaifugoRequest):
    rules: _Rules = "federation"
    strategy: _Lineup = DEFAULT_PLAYER
    _: KW_ONLY
    options: _Changes = None
    hand: Annotated[
        str | None,
        Option(
            "Deal these cards to player 0, and more at random, in each set's first game.", "CARDS"
        ),
    ] = None


@dataclass
class StudyRequest(DaifugoRequest):
    name: Annotated[
        str,
        Operand(
            "exchange|first-player|miyako-ochi|skill|event",
            '`"exchange"`, `"first-player"`, `"miyako-ochi"`, `"skill"` or `"event"`.',
        ),
    ]
    rules: _Rules = "federation"
    strategy: _Lineup = DEFAULT_PLAYER
    _: KW_ONLY
    options: _Changes = None
    challenger: Annotated[
        "StrategyLike | None",
        Option(
            "For skill: the other strategy.  [default: heuristic]",
            "SPEC",
            doc="For `skill`: the other strategy; `heuristic` by default.",
        ),
    ] = None
    entrants: Annotated[
        int | None,
        Option(
            "For event: how many play, at several tables. --strategy then lists them.", type=COUNT
        ),
    ] = None
    rounds: Annotated[
        int | None, Option("For event: the sets that each entrant plays.", type=COUNT)
    ] = None
    pairing: Annotated[
        str | None,
        Option(
            "For event: fill the tables by lot, or by standing.  [default: random]", "random|swiss"
        ),
    ] = None
    final: Annotated[
        bool, Option("For event: the leaders play one more set, which decides it.")
    ] = False
    vary: Annotated[
        "Vary",
        Option(
            "For event: ways of scoring to compare.",
            "points=[...],[...]",
            multiple=True,
            callback=settings,
        ),
    ] = ()
    level: _Level = 0.95


@dataclass
class CompareRequest(DaifugoRequest):
    strategies: Annotated["Lineup", Operand("SPEC...", "A list of specs or strategies.", nargs=-1)]
    field: Annotated[
        "StrategyLike | None", Option("Each takes one seat against copies of this.", "SPEC")
    ] = None
    _: KW_ONLY
    precision: Annotated[
        float | None,
        Option(
            "Stop before --games once every comparison is known to this many points a game.",
            "POINTS",
            doc="Stop before `games` once every comparison is known to this many points a game.",
            type=float,
        ),
    ] = None
    rules: _Rules = "federation"
    options: _Changes = None
    level: _Level = 0.95


@dataclass
class SweepRequest(DaifugoRequest):
    vary: Annotated[
        "Vary",
        Option(
            "An option and its values; effects are against the first. May be repeated. "
            "rules=NAME,FILE sets whole rule sets side by side, and strategy=SPEC,SPEC gives each "
            "effect for each field.",
            "KEY=A,B,...",
            doc="A dict of options, each with a list of values. Effects are against the first.",
            multiple=True,
        ),
    ]
    rules: _Rules = "federation"
    strategy: _Lineup = DEFAULT_PLAYER
    _: KW_ONLY
    options: _Changes = None
    base: Annotated[
        "Options",
        Option(
            "Like --set, for the base rules' own value of an option that is varied.",
            "KEY=VALUE",
            doc="Like `options`, for the base rules' own value of an option that is varied.",
            multiple=True,
            callback=settings,
        ),
    ] = None
    one_at_a_time: Annotated[bool, Option("Each value alone, against the base rules.")] = False
    challenger: Annotated[
        "StrategyLike | None", Option("Also measure this strategy's edge over the field.", "SPEC")
    ] = None
    outcomes: Annotated[
        "Mapping[str, str] | Iterable[str]",
        Option(
            "Measure this in place of the standard outcomes: a metric, or NAME=EXPR as in "
            "estimate, perhaps with 'where CONDITION'. May be repeated.",
            "METRIC|NAME=EXPR",
            doc="What to measure in place of the standard outcomes: a list of metrics, or a dict "
            'such as `{"kept": "place == 1 where previous_place == 1"}`.',
            flag="--outcome",
            multiple=True,
        ),
    ] = ()
    level: _Level = 0.95


@dataclass
class CasinoRequest(RunRequest):
    game: Annotated[
        str,
        Operand("baccarat|double-up|blackjack", '`"baccarat"`, `"double-up"` or `"blackjack"`.'),
    ]
    rules: Annotated[
        str | PathLike[str],
        Option("The casino's rules: a preset or a file.", "standard|house|FILE"),
    ] = "standard"
    strategy: Annotated[
        str | None,
        Option(
            "Blackjack: basic, tips or dealer. Double Up: optimal, wins:k=K or rank:limit=R.",
            "SPEC",
        ),
    ] = None
    _: KW_ONLY
    options: _Changes = None
    level: _Level = 0.95


@dataclass
class ResumeRequest(Request):
    folder: Annotated[str | PathLike[str], Operand("DIR", "The run's folder.")]
    _: KW_ONLY
    games: Annotated[int | None, Option("Extend the run to this many in all.", type=COUNT)] = None
    strategy: Annotated[
        "Sequence[StrategyLike]",
        Option(
            "Name again a strategy file that the run used. May be repeated.", "SPEC", multiple=True
        ),
    ] = ()
    vary: Annotated[
        "Vary",
        Option(
            "Add these values to a sweep, and play only the new cells. May be repeated.",
            "KEY=A,B,...",
            multiple=True,
        ),
    ] = ()
    workers: _Workers = None
    shard: _Shard = None
    scheduler: _Scheduler = None
    progress: _Progress = False


@dataclass
class ImportRequest(Request):
    sheet: Annotated[str | PathLike[str], Operand("SHEET", "A CSV or xlsx file.")]
    rules: _Rules = "federation"
    _: KW_ONLY
    options: _Changes = None
    cells: Annotated[
        str | None, Option("What the results are, if they could be either.", "places|points|titles")
    ] = None
    tab: Annotated[str | None, Option("The workbook's tab, if several have results.", "NAME")] = (
        None
    )
    out: Annotated[
        str | PathLike[str] | None,
        Option(
            "The run's folder.",
            "DIR",
            doc="The run's folder, which `load` opens. Without it, a temporary one is used.",
            required=True,
        ),
    ] = None
    overwrite: Annotated[bool, Option("Replace the run that is in DIR.")] = False


@dataclass
class TuneRequest(Request):
    strategy: _Subject
    ranges: Annotated[
        "RangesLike",
        Option(
            "A numeric parameter to search, and its ends. May be repeated.",
            "NAME=LOW:HIGH",
            doc='The ends of each numeric parameter to search, as in `{"lead": (0, 3)}`.',
            flag="--range",
            multiple=True,
        ),
    ]
    field: _Field
    _: KW_ONLY
    rules: _Rules = "federation"
    options: _Changes = None
    games: Annotated[
        int, Option("The most to play in all, the final scoring included.", type=COUNT)
    ]
    seed: _Seed = None
    workers: _Workers = None
    level: _Level = 0.95
    progress: _Progress = False


@dataclass
class ReviewRequest(Request):
    strategy: _Subject
    field: _Field = "expert"
    _: KW_ONLY
    rules: _Rules = "federation"
    options: _Changes = None
    games: _Games = 400
    playouts: Annotated[int, Option("The judge's play-outs for each decision.", type=COUNT)] = 400
    seed: _Seed = None
    workers: _Workers = None
    level: _Level = 0.95
    progress: _Progress = False


@dataclass
class AdviseRequest(Request):
    """A position as its player describes it. They are player 0, and the others follow in turn."""

    rules: _Rules = "federation"
    _: KW_ONLY
    options: _Changes = None
    hand: Annotated[str, Option('Your cards, such as "S3 H10 K JK".', "CARDS")]
    left: Annotated[
        Numbers,
        Option("How many cards players 1, 2, ... hold, in turn order after you.", "N,N,..."),
    ]
    top: Annotated[str | None, Option("The play to beat. Without it, you lead.", "PLAY")] = None
    played: Annotated[str, Option("Cards played before it, as far as you remember.", "CARDS")] = ""
    by: Annotated[
        int | None, Option("Who made the top play, if not the one before you.", "PLAYER", type=int)
    ] = None
    passed: Annotated[Numbers, Option("Who has passed in this trick.", "PLAYER,...")] = ()
    revolution: Annotated[
        bool | None,
        Option(
            "A revolution is in force.",
            doc="Whether one is in force now. It must be given if `top` may have undone one.",
            flag="--revolution/--no-revolution",
            in_flags=False,
            default=None,
        ),
    ] = None
    jack_back: Annotated[
        bool | None,
        Option(
            "The order is reversed until the table clears.",
            doc="Whether a back is in force now. It must be given if `top` may have undone one.",
            flag="--jack-back/--no-jack-back",
            in_flags=False,
            default=None,
        ),
    ] = None
    lock: Annotated[
        bool | str,
        Option(
            "The top play's suits are locked, or only these.",
            "[SUITS]",
            doc="True if the top play's suits are locked, or the suits that are.",
            is_flag=False,
            flag_value="top",
            default="",
        ),
    ] = False
    rank_lock: Annotated[bool, Option("Each play must be one step stronger.")] = False
    places: Annotated[
        Numbers, Option("The places that the others have taken, or 0.", "N,N,...")
    ] = ()
    previous: Annotated[
        Numbers, Option("The places in the last game, yours first.", "N,N,...")
    ] = ()
    gave: Annotated[str, Option("What you gave in the exchange.", "CARDS")] = ""
    got: Annotated[str, Option("What you got in the exchange.", "CARDS")] = ""
    exchange: Annotated[bool, Option("Advise on your gift in the exchange.")] = False
    playouts: Annotated[int, Option("Play-outs to make in all.", type=COUNT)] = 20_000
    seed: _Seed = None
    level: _Level = 0.95
