"""Print pip constraints that hold each dependency to its lower bound in pyproject.toml."""

import tomllib
from pathlib import Path

project = tomllib.loads((Path(__file__).parent.parent / "pyproject.toml").read_text("utf-8"))
for requirement in project["project"]["dependencies"]:
    name, bounds = requirement.partition(";")[0].split(">=")
    print(f"{name}=={bounds.partition(',')[0]}")
