"""The rules of Daifugo, as jitted functions. Nothing here reads a file or starts a thread.

Read cards.py and plays.py for how cards are held in integers, state.py for what a game consists
of, and then turn.py, which follows one turn. movegen.py says which plays may be made.

Three habits are for speed, and change no result:

- `either(condition, a, b)` is `a if condition else b` with no jump for the processor to guess.
  Using `&` and `|` on truth values, in place of `and` and `or`, does the same.
- `unsigned(index)` spares numba its test for a negative index.
- `& 63` on a shift and `& 7` on a seat change nothing. They tell the compiler that the number is
  small, so that it leaves out the code for larger ones.
"""

# This moves only when the results for a seed do, which tests/test_checksums.py notices.
BEHAVIOUR_VERSION = 2
