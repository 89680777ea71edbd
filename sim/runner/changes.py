"""How the run that is asked for differs from a stored one, which may be an older release's."""

import json
from typing import Any

from daifugo.sim.runner.manifest import Manifest, differences, identifying_keys


def changes(stored: Manifest, asked: Manifest, default_rules: dict[str, Any]) -> list[str]:
    """A phrase for each reason why `asked` cannot continue `stored`.

    An option or a parameter that is newer than the stored run counts as being at its default.
    """
    old = identifying_keys(stored.as_json())
    # Going through text gives the values as they would be stored, with lists for tuples.
    new = identifying_keys(json.loads(json.dumps(asked.as_json())))
    if "practice" not in new:  # A run is first checked before it has any weights.
        old.pop("practice", None)
    old["rules"] = default_rules | old["rules"]
    if len(old["strategies"]) == len(new["strategies"]):
        old["strategies"] = list(map(_in_current_terms, old["strategies"], new["strategies"]))
    # The order of declaring is the order of the effects' columns, so it has to stay too.
    orders = [{"effects": list(each["rules"].get("effects", ()))} for each in (old, new)]
    return list(differences(old, new)) or list(differences(orders[0], orders[1], "rules"))


def _in_current_terms(old: dict[str, Any], new: dict[str, Any]) -> dict[str, Any]:
    """The stored strategy `old` as this release would describe it. It equals `new` if unchanged."""
    restated = new | {key: old[key] for key in ("spec", "version") if key in old}
    # A spec lists each parameter that is off its default, so comparing specs covers newer ones.
    restated["parameters"] = new["parameters"] | old["parameters"]
    if "code" in old:
        restated["code"] = _comparable_digest(old["code"], new["code"])
    if "parameter_versions" in old:
        versions = dict(new["parameter_versions"])
        for name, old_value in old["parameter_versions"].items():
            version, colon, old_digest = old_value.partition(":")
            new_digest = versions.get(name, "").partition(":")[2]
            versions[name] = version + colon + _comparable_digest(old_digest, new_digest)
        restated["parameter_versions"] = versions
    return restated


def _comparable_digest(old: str, new: str) -> str:
    """`old`, or `new` if their prefixes name different schemes, whose digests cannot be compared."""
    schemes_differ = old and new and old.rpartition(":")[0] != new.rpartition(":")[0]
    return new if schemes_differ else old
