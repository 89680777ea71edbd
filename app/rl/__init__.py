"""What an agent of `env` or `vector_env` needs. See docs/reference/environments.md."""

from daifugo.rl.actions import NUM_ACTIONS, action_of, play_of
from daifugo.rl.agents import as_strategy
from daifugo.rl.observations import FIELDS, observe

__all__ = ["FIELDS", "NUM_ACTIONS", "action_of", "as_strategy", "observe", "play_of"]
