"""The network behind `expert`: what it sees, how it chooses, and how it is trained and stored.

Start at policy.py, which makes a decision. layout.py lists the features, position.py and moves.py
find them, and network.py scores them. selfplay.py and trainer.py improve the weights.
"""
