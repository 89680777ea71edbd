"""Declarations of effects as people type them, in rule files, `--set` and Python options.

A setting declares effects if its key is `effects`, `effects.NAME` or `effects.NAME.KEY`. The first
two give whole declarations, which replace any of the same name. The last changes one key.
"""

import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, TypeGuard

from daifugo.sim.errors import InputError, shortened
from daifugo.sim.language import tr
from daifugo.sim.rules.card_names import standard_words
from daifugo.sim.rules.effects import MAX_EFFECTS, MAX_GROUP, RANKS, Effect
from daifugo.sim.rules.names import EFFECTS_KEYS, folded, plain, unquoted
from daifugo.sim.rules.options import name_problem
from daifugo.sim.rules.spelling import (
    Setting,
    find_name,
    parse_integer,
    parse_switch,
    split_at_commas,
    value_text,
)

# Each name, with its other spellings.
KEYS = {
    "ranks": "数字 ランク rank",
    "sizes": "枚数 size",
    "natural": "ジョーカーなし ジョーカー無し",
    "follows": "場 直前",
    "sequences": "階段",
    "action": "動作 アクション actions",
    "times": "回数",
    "optional": "任意",
    "until": "期間 いつまで",
    "to": "渡す相手 相手 渡し先",
    "on": "有効",
}
ACTION_NAMES = {
    "clear": "流す 流し 切り 場を流す",
    "beat_any": "最強 何にでも勝つ",
    "revolution": "革命",
    "back": "バック",
    "reverse": "リバース 逆回り",
    "skip": "スキップ 飛ばす 飛ばし 飛び",
    "give": "渡す 渡し",
    "discard": "捨てる 捨て",
    "bomb": "ボンバー",
    "foul": "反則 上がり禁止 反則上がり",
    "go_out": "上がる 上がり あがる",
    "last_revolution": "最後の革命",
}
_CHOICES = {
    "follows": {"anything": "何でも なんでも any", "equal": "同じ数字 同数字 同じ"},
    "times": {"each": "枚数分 枚数", "naturals": "ジョーカー以外", "once": "1回 1度 1"},
    "until": {
        "end": "ゲーム終了まで ゲーム終了 最後まで",
        "clear": "場が流れるまで 流れるまで 流れる",
    },
    "to": {"next": "次の人 次 隣", "anyone": "誰でも だれでも 好きな人 任意 any"},
}


def is_declaration(key: str) -> bool:
    """Whether a setting with this key declares effects."""
    return folded(_path(key)[0]) in EFFECTS_KEYS


def declaration_text(effect: Effect) -> str:
    """The effect as `--set` takes it. It has no quotes, which shells treat differently."""
    keys = ",".join(f"{key}={value_text(value)}" for key, value in effect.declaration().items())
    return f"effects.{effect.name}={{{keys}}}"


@dataclass
class _Draft:
    """An effect whose keys are still being read."""

    name: str
    start: Setting  # The setting that first names it.
    inherited: dict[str, Any]  # The keys of an earlier declaration that it changes.
    given: dict[str, Setting] = field(default_factory=dict)

    def add(self, typed_key: str, value: object, setting: Setting) -> None:
        with self._blaming(setting):
            key = find_name(tr("key"), typed_key, KEYS)
            if key in self.given:
                raise InputError(tr("{key} is given twice. Keep one.", key=key))
            self.given[key] = Setting(key, _parse_key(key, value), setting.where)

    def finished(self) -> Effect:
        keys = self.inherited | {key: setting.value for key, setting in self.given.items()}
        if "action" not in keys:
            with self._blaming(self.start):
                raise _no_action()
        effect = Effect.declared(self.name, keys)
        if fault := effect.fault():
            key, problem = fault
            with self._blaming(self.given.get(key, self.start)):
                raise InputError(problem)
        return effect

    @contextmanager
    def _blaming(self, setting: Setting) -> Iterator[None]:
        """Put the setting's place and the effect's name before any error."""
        try:
            yield
        except InputError as error:
            message = tr("In the effect {name}: {problem}", name=self.name, problem=error)
            raise setting.error(message) from None


def declare(existing: Iterable[Effect], settings: Iterable[Setting]) -> tuple[Effect, ...]:
    """The existing effects, with those that the settings declare or change."""
    effects = {folded(effect.name): effect for effect in existing}
    drafts: dict[str, _Draft] = {}
    for setting in settings:
        for name, keys, is_whole in _declarations(setting):
            if problem := name_problem(name):
                raise setting.error(problem)
            known_as = folded(name)
            if known_as not in drafts:
                earlier = effects.get(known_as)
                inherited = earlier.declaration() if earlier and not is_whole else {}
                drafts[known_as] = _Draft(earlier.name if earlier else name, setting, inherited)
            elif is_whole:
                raise setting.error(
                    tr("The effect {name} is declared twice. Rename one.", name=name)
                )
            if len(effects.keys() | drafts.keys()) > MAX_EFFECTS:
                raise setting.error(
                    tr(
                        "{name} is one effect too many: the limit is {limit}. Delete one, or join "
                        "those with the same action by listing their ranks.",
                        name=name,
                        limit=MAX_EFFECTS,
                    )
                )
            for key, value in keys:
                drafts[known_as].add(key, value, setting)
    return tuple((effects | {key: draft.finished() for key, draft in drafts.items()}).values())


def _path(key: str) -> list[str]:
    return [unquoted(step) for step in plain(str(key)).split(".", 2)]


def _declarations(setting: Setting) -> Iterator[tuple[str, list[tuple[str, object]], bool]]:
    """Each effect that a setting names, with its keys, and whether it is declared whole."""
    match _path(setting.key)[1:]:
        case [] if _are_effects(setting.value):
            for effect in setting.value:
                yield effect.name, list(effect.declaration().items()), True
        case []:
            for name, keys in _table(setting.value, setting):
                yield unquoted(name), _table(keys, setting), True
        case [name]:
            yield name, _table(setting.value, setting), True
        case [name, key]:
            yield name, [(key, setting.value)], False


def _are_effects(value: object) -> TypeGuard[Iterable[Effect]]:
    """Whether the value is like the attribute `effects` of other rules."""
    return isinstance(value, tuple | list) and all(isinstance(each, Effect) for each in value)


def _table(value: object, setting: Setting) -> list[tuple[str, object]]:
    """The entries of a dict, or of text such as `{ranks = 6, action = clear}`."""
    if isinstance(value, Mapping):
        return [(str(key), each) for key, each in value.items()]
    malformed = setting.error(
        tr(
            "An effect needs a name and keys, as in {example}, not {value}.",
            example='effects.six_cut = {ranks = ["6"], action = "clear"}',
            value=shortened(value),
        )
    )
    text = unquoted(value) if isinstance(value, str) else ""
    if not (text.startswith("{") and text.endswith("}")):
        raise malformed
    try:
        pieces = split_at_commas(text[1:-1])
    except InputError as error:
        raise setting.error(error) from None
    entries: list[list[str]] = []
    for piece in filter(None, pieces):
        entry = re.split("[=:]", piece, maxsplit=1)
        if len(entry) == 2:
            entries.append(entry)
        elif entries:  # This continues a list that has no brackets, as in ranks=6,7.
            entries[-1].append(piece)
        else:
            raise malformed
    return [(key, ",".join(values).strip()) for key, *values in entries]


def _parse_key(key: str, value: object) -> object:
    if key in _CHOICES:
        return find_name(tr("value for {option}:", option=key), str(value), _CHOICES[key])
    if key == "sequences" and value is None:
        return None
    if key not in ("ranks", "sizes", "action"):
        return parse_switch(key, value)
    entries = _entries(value)
    if not entries and key == "action":
        raise _no_action()
    if not entries:
        raise InputError(
            tr("{key} is empty, so no play could fire it. List some, or delete the key.", key=key)
        )
    parse = {"ranks": _parse_rank, "sizes": _parse_size, "action": _parse_action}[key]
    return tuple(dict.fromkeys(map(parse, entries)))


def _entries(value: object) -> list[str]:
    """The entries of a list, of a list typed as text, or a single value."""
    if isinstance(value, Iterable) and not isinstance(value, str | Mapping):
        return [str(entry) for entry in value]
    text = unquoted(str(value))
    if text[:1] + text[-1:] in ("[]", "()"):
        text = text[1:-1]
    return re.findall(r"[^,\s・]+", text)


def _parse_rank(text: str) -> str:
    rank = "".join(standard_words(unquoted(text)))
    if rank not in RANKS:
        raise InputError(
            tr(
                "{value} is not a rank. Choose from: {ranks}.",
                value=shortened(text),
                ranks=", ".join(RANKS),
            )
        )
    return rank


def _parse_size(text: str) -> int:
    size = parse_integer(tr("Each entry of {name}", name="sizes"), text)
    if not 1 <= size <= MAX_GROUP:
        raise InputError(
            tr("A group has 1 to {most} cards, not {size}.", most=MAX_GROUP, size=size)
        )
    return size


def _parse_action(text: str) -> str:
    return find_name(tr("action"), text, ACTION_NAMES)


def _no_action() -> InputError:
    return InputError(
        tr(
            'It has no action. Add action = "clear", or any of: {actions}.',
            actions=", ".join(ACTION_NAMES),
        )
    )
