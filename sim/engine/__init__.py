"""The jitted rules. Nothing here reads a file or starts a thread."""

# Moves only when the results for a seed do; tests/test_checksums.py notices.
BEHAVIOUR_VERSION = 1
