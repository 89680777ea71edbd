"""From a stored run to a chart of one's own: do jokers keep the champion safe?

python examples/fall_by_jokers.py runs/demo chart.png
"""

import sys

import daifugo

run, picture = daifugo.load(sys.argv[1]), sys.argv[2]

# Only a champion has a value of `fell`, so the other players' rows are left out.
falls = run.estimate("fell", by="dealt_jokers").set_index("dealt_jokers")
print(falls.to_csv(), end="")

axes = falls.estimate.plot.bar(
    yerr=[[falls.estimate - falls.low, falls.high - falls.estimate]],
    rot=0,
    xlabel="Jokers dealt to the champion",
    ylabel="Falls",
)
axes.figure.savefig(picture)
