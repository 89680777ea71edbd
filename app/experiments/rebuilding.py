"""The job that played a stored run. analysis/replaying/ makes it again from the manifest."""

from daifugo.analysis.replaying.rebuilding import StoredBatch, possible_matches

__all__ = ["StoredBatch", "possible_matches"]
