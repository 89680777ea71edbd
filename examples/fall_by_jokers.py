"""From a run's Parquet files to a chart, in plain pandas: do jokers keep the champion safe?

python examples/fall_by_jokers.py runs/demo chart.png
"""

import json
import sys
from pathlib import Path

import pandas as pd

run, picture = Path(sys.argv[1]), sys.argv[2]
players = json.loads((run / "manifest.json").read_text(encoding="utf-8"))["rules"]["players"]
games = pd.read_parquet(run / "games")

hands = pd.concat(
    pd.DataFrame(
        {
            "set": games["set"],
            "champion": games.groupby("set")[f"place_{player}"].shift() == 1,
            "jokers": (games[f"dealt_{player}"] // 2**52).map(int.bit_count),
            "fell": games[f"finish_{player}"] == "fell",
        }
    )
    for player in range(players)
)

# Games in a set are not independent, so the error comes from sums over sets.
sets = hands[hands.champion].groupby(["jokers", "set"]).fell.agg(["sum", "size"])
totals = sets.groupby("jokers").sum()
rate = totals["sum"] / totals["size"]
residuals = sets["sum"] - sets["size"].mul(rate, level="jokers")
error = (residuals**2).groupby("jokers").sum() ** 0.5 / totals["size"]
print(pd.DataFrame({"rate": rate, "error": error}).to_csv(), end="")

axes = rate.plot.bar(
    yerr=1.96 * error, rot=0, xlabel="Jokers dealt to the champion", ylabel="Falls"
)
axes.figure.savefig(picture)
