"""A run's manifest: reading it, checking that it is as it was written, and comparing two."""

import hashlib
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from daifugo.sim.errors import InputError, shortened
from daifugo.sim.textfile import read_text

FORMAT = "daifugo-run"
FORMAT_VERSION = 1
MANIFEST = "manifest.json"
MAX_MANIFEST = 20_000_000
# The keys that decide the rows. The `id` is their digest.
_DESIGN = ("kind", "engine_version", "record", "rules", "strategies", "design", "arms", "seed")
_SIZES = ("blocks", "blocks_per_part", "games", "games_asked", "games_per_block", "rows_per_block")
_REQUIRED = {
    "kind": str,
    "id": str,
    "daifugo_version": str,
    "seed": int,
    "rules": dict,
    "strategies": list,
    "arguments": list,
    **dict.fromkeys(_SIZES, int),
}


def design_of(manifest: dict[str, Any]) -> dict[str, Any]:
    return {key: manifest[key] for key in _DESIGN if key in manifest}


def run_id(manifest: dict[str, Any]) -> str:
    return hashlib.sha256(json.dumps(design_of(manifest), sort_keys=True).encode()).hexdigest()[:16]


def read_manifest(folder: Path) -> dict[str, Any]:
    """A manifest of ours, which may still be damaged."""
    file = folder / MANIFEST
    if not file.is_file():
        problem = f"it has no {MANIFEST}" if folder.is_dir() else "there is no such folder"
        inside = folder.is_file() or (folder.parent / MANIFEST).is_file()
        hint = " Name the folder that was given to --out." if inside else ""
        raise InputError(f"{folder} is not a run: {problem}.{hint}")
    text = read_text(file, MAX_MANIFEST)
    try:
        manifest = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{file} is damaged: {error}.") from None
    if not isinstance(manifest, dict) or manifest.get("format") != FORMAT:
        raise InputError(f"{folder} is not a run: its {MANIFEST} is some other program's.")
    if manifest.get("format_version") != FORMAT_VERSION:
        raise InputError(
            f"{folder} is in format {manifest.get('format_version')}, and this daifugo reads "
            f"format {FORMAT_VERSION}. Upgrade daifugo to open it."
        )
    return manifest


def damage_to(manifest: dict[str, Any]) -> str | None:
    """What is wrong with a manifest, if anything is."""
    for key, kind in _REQUIRED.items():
        if type(manifest.get(key)) is not kind:
            return f"{key} is missing or wrong"
    if not all(isinstance(word, str) for word in manifest["arguments"]):
        return "arguments must all be text"
    if "arms" in manifest and not (manifest["arms"] and _are_records(manifest["arms"])):
        return "arms must list at least one way to play a set"
    times = manifest.get("cpu_per_decision", {})
    if not isinstance(times, dict) or not all(isinstance(t, int | float) for t in times.values()):
        return "cpu_per_decision must give a number for each strategy"
    if min(manifest[key] for key in _SIZES) < 1:
        return "its sizes must be above 0"
    games = manifest["blocks"] * manifest["games_per_block"]
    if not games == manifest["games"] <= manifest["games_asked"]:
        return "its numbers of games and of blocks disagree"
    if manifest["id"] != run_id(manifest):
        return (
            "its id no longer fits its rules, strategies, arms and seed, so one of them was "
            "edited. Undo the edit, or play a new run"
        )
    return None


def differences(stored: Any, asked: Any, path: str = "") -> Iterator[str]:
    if isinstance(stored, dict) and isinstance(asked, dict):
        for key in asked | stored:
            yield from differences(stored.get(key), asked.get(key), f"{path}.{key}".lstrip("."))
    elif _are_records(stored) and _are_records(asked) and len(stored) == len(asked):
        for n, (old, new) in enumerate(zip(stored, asked, strict=True)):
            yield from differences(old, new, f"{path}[{new.get('name', n)}]")
    elif stored != asked:
        yield f"{path} was {shortened(stored)} and is now {shortened(asked)}"


def _are_records(value: object) -> bool:
    return isinstance(value, list) and all(isinstance(each, dict) for each in value)


def changes(stored: dict[str, Any], asked: dict[str, Any], defaults: dict[str, Any]) -> list[str]:
    """Why `asked` is not the stored run. What is newer than the run counts as at its default."""
    then, now = design_of(stored), design_of(asked)
    then["rules"] = defaults | then["rules"]
    if len(then["strategies"]) == len(now["strategies"]):
        then["strategies"] = list(map(_restated, then["strategies"], now["strategies"]))
    return list(differences(then, now))


def _restated(then: dict[str, Any], now: dict[str, Any]) -> dict[str, Any]:
    """A stored strategy as this release would describe it, if it has not changed."""
    restated = now | {key: then[key] for key in ("spec", "version") if key in then}
    # A spec lists each parameter that is off its default, so the specs vouch for the newer ones.
    restated["parameters"] = now["parameters"] | then["parameters"]
    if "code" in then:
        restated["code"] = _comparable(then["code"], now["code"])
    if "parameter_versions" in then:
        versions = restated["parameter_versions"] = dict(now["parameter_versions"])
        for name, old in then["parameter_versions"].items():
            version, colon, code = old.partition(":")
            code_now = versions.get(name, "").partition(":")[2]
            versions[name] = version + colon + _comparable(code, code_now)
    return restated


def _comparable(then: str, now: str) -> str:
    """Digests of two schemes, which their prefixes name, say nothing of each other."""
    other_scheme = then and now and then.rpartition(":")[0] != now.rpartition(":")[0]
    return now if other_scheme else then
