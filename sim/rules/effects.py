"""Effects as data: which plays fire one, and what it then does. See docs/reference/effects.md."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self, TypeAlias, get_args

from pydantic import BaseModel, ConfigDict, Field

from daifugo.sim.language import tr

if TYPE_CHECKING:
    from daifugo.sim.rules.options import Rules

MAX_EFFECTS = 20  # The most that a user may declare.
# Each effect that is on, built in or declared, takes one of the 63 bits of a play's events.
MAX_EFFECTS_IN_FORCE = 43
MAX_GROUP = 6  # Four natural cards and two jokers.

Rank: TypeAlias = Literal["3", "4", "5", "6", "7", "8", "9", "T", "J", "Q", "K", "A", "2", "JK"]
# Strategies see an action as the bit at its position here, so new ones go at the end.
Action: TypeAlias = Literal[
    "clear",
    "beat_any",
    "revolution",
    "back",
    "reverse",
    "skip",
    "give",
    "discard",
    "bomb",
    "foul",
    "go_out",
    "last_revolution",
]
RANKS: tuple[Rank, ...] = get_args(Rank)
ACTIONS: tuple[Action, ...] = get_args(Action)
_ACTIONS_OF_KEY = {
    "times": ("skip", "give", "discard", "bomb"),
    "optional": ("give", "discard"),
    "until": ("reverse", "revolution"),
    "to": ("give",),
}


class Effect(BaseModel):
    """A trigger and its actions. An empty `ranks` or `sizes` means that any will do."""

    model_config = ConfigDict(frozen=True, extra="forbid", strict=True)

    name: str
    on: bool = True
    ranks: tuple[Rank, ...] = ()
    sizes: tuple[Annotated[int, Field(ge=1, le=MAX_GROUP)], ...] = ()
    natural: bool = False
    follows: Literal["anything", "equal"] = "anything"
    sequences: bool | None = None  # None follows `sequence_effects`, unless there are `sizes`.
    action: Annotated[tuple[Action, ...], Field(min_length=1)]
    times: Literal["each", "naturals", "once"] = "each"
    optional: bool = False
    until: Literal["end", "clear"] = "end"
    to: Literal["next", "anyone"] = "next"

    def can_fire(self, rules: "Rules") -> bool:
        """Whether any play fires it. Only the deck, the hands' size and `group_max` are looked at."""
        ranks = set(self.ranks or RANKS)
        if rules.sequences and self.includes_sequences(rules) and ranks != {"JK"}:
            return True
        usable_jokers = 0 if self.natural else rules.jokers
        largest = 0
        if "JK" in ranks and self.follows != "equal":  # Jokers alone have no rank to be equal in.
            largest = usable_jokers
        if ranks != {"JK"}:
            largest = rules.suits + usable_jokers
            if self.follows == "equal":  # The play below it takes as many cards of the same rank.
                largest = (rules.suits + rules.jokers) // 2
        if "give" not in rules._actions_in_force:
            largest = min(largest, rules._largest_deal)
        return min(self.sizes, default=1) <= min(largest, rules.group_max or MAX_GROUP)

    def includes_sequences(self, rules: "Rules") -> bool:
        if self.sequences is None:
            return rules.sequence_effects and not self.sizes
        return self.sequences

    @classmethod
    def declared(cls, name: str, keys: Mapping[str, Any]) -> Self:
        """The effect whose `declaration` this is."""
        values: dict[str, Any] = {
            key: tuple(each) if isinstance(each, list) else each for key, each in keys.items()
        }
        if isinstance(values.get("action"), str):
            values["action"] = (values["action"],)
        return cls(name=name, **values)

    def declaration(self) -> dict[str, Any]:
        """The keys that are not at their defaults, as a rule file or a manifest holds them."""
        keys = self.model_dump(mode="json", exclude={"name"}, exclude_defaults=True)
        if len(self.action) == 1:
            keys["action"] = self.action[0]
        return keys

    def fault(self) -> tuple[str, str] | None:
        """The key that makes no sense beside the others, and what to do, if there is one."""
        if not (self.ranks or self.sizes or self.natural or self.follows == "equal"):
            return "ranks", tr(
                'Nothing says which plays fire it. Add ranks, as in ranks = ["6"], or sizes, '
                "natural or follows."
            )
        for key, actions in _ACTIONS_OF_KEY.items():
            if key in self.declaration() and not set(actions) & set(self.action):
                return key, tr(
                    "{key} applies only to the actions {actions}. Delete it.",
                    key=key,
                    actions=", ".join(actions),
                )
        return None


def _effect(name: str, rank: Rank | None, *actions: Action, **keys: Any) -> tuple[str, Effect]:
    return name, Effect(name=name, ranks=(rank,) if rank else (), action=actions, **keys)


# The effects that have an option of their own, which is named as they are.
CATALOGUE = dict(
    [
        _effect("jack_back", "J", "back"),
        _effect("eight_cut", "8", "clear"),
        _effect("five_skip", "5", "skip"),
        _effect("seven_pass", "7", "give"),
        _effect("ten_discard", "T", "discard"),
        _effect("nine_reverse", "9", "reverse"),
        _effect("queen_bomber", "Q", "bomb"),
        _effect("ambulance", "9", "clear", sizes=(2,)),
        _effect("rokurokubi", "6", "clear", sizes=(2,)),
        _effect("sandstorm", "3", "beat_any", sizes=(3,), natural=True),
        _effect("coup", "9", "revolution", sizes=(3,)),
        _effect("omen", "6", "last_revolution", sizes=(3,)),
        _effect("two_clears", "2", "clear"),
        _effect("king_skip", "K", "skip"),
        _effect("queen_reverse", "Q", "reverse"),
        _effect("two_back", "2", "back"),
        _effect("seven_revolution", "7", "revolution", sizes=(3,)),
        _effect("great_revolution", "2", "revolution", "go_out", sizes=(4,), natural=True),
        _effect("lucky_seven", "7", "go_out", sizes=(3,), natural=True),
        _effect("foul_jack", "J", "foul"),
        _effect("foul_ace", "A", "foul"),
        _effect("equal_skips", None, "skip", follows="equal", times="once"),
        _effect("two_beats_any", "2", "beat_any", sizes=(1,)),
    ]
)
