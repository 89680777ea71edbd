"""PettingZoo's interface: every player is an agent, and they take turns."""

from typing import Any

import numpy as np
from pettingzoo import AECEnv

from daifugo.rl.actions import NUM_ACTIONS
from daifugo.rl.observations import Observation
from daifugo.rl.spaces import new_action_space, new_observation_space
from daifugo.rl.tables import Tables
from daifugo.sim.errors import DaifugoError, unknown, whole_number
from daifugo.sim.language import tr
from daifugo.sim.records.notation import cards_text, play_text

_RENDER_MODES = ("ansi", "human")


class DaifugoEnv(AECEnv):  # type: ignore[misc]
    """One table, where an episode is a set. `daifugo.env` makes one."""

    def __init__(self, tables: Tables, render_mode: str | None) -> None:
        super().__init__()
        if render_mode is not None and str(render_mode) not in _RENDER_MODES:
            raise unknown("render_mode", render_mode, _RENDER_MODES)
        self.metadata = {
            "name": "daifugo_v0",
            "render_modes": list(_RENDER_MODES),
            "is_parallelizable": False,
        }
        self._tables, self.rules, self.render_mode = tables, tables.rules, render_mode
        self.possible_agents = [f"player_{number}" for number in range(self.rules.players)]
        self.agents: list[str] = []
        self.observation_spaces = {agent: new_observation_space() for agent in self.possible_agents}
        self.action_spaces = {agent: new_action_space() for agent in self.possible_agents}

    def observation_space(self, agent: str) -> Any:
        return self.observation_spaces[self._known(agent)]

    def action_space(self, agent: str) -> Any:
        return self.action_spaces[self._known(agent)]

    def _known(self, agent: str) -> str:
        if not isinstance(agent, str) or agent not in self.possible_agents:
            raise unknown("agent", agent, self.possible_agents)
        return agent

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        """Begin the next set or, with a seed, that seed's first. No `options` are used."""
        self._tables.reset(seed)
        self.agents = list(self.possible_agents)
        self.rewards = dict.fromkeys(self.agents, 0.0)
        self._cumulative_rewards = dict.fromkeys(self.agents, 0.0)
        self.terminations = dict.fromkeys(self.agents, False)
        self.truncations = dict.fromkeys(self.agents, False)
        self.infos: dict[str, dict[str, Any]] = {agent: {} for agent in self.agents}
        self._select_agent()

    def observe(self, agent: str) -> Observation:
        return self._tables.observe(self.possible_agents.index(self._known(agent)))

    def step(self, action: int | None) -> None:
        """Make the selected agent's play. An illegal one raises InputError, and changes nothing."""
        if not self.agents:
            raise DaifugoError(tr("No episode is under way. Call reset() first."))
        agent = self.agent_selection
        if self.terminations[agent] or self.truncations[agent]:
            self._was_dead_step(action)
            return
        number = whole_number("action", action, 0, NUM_ACTIONS - 1)
        step = self._tables.step(np.array([number], np.int64))
        self.rewards = dict(zip(self.agents, step.rewards[0].tolist(), strict=True))
        self.terminations = dict.fromkeys(self.agents, bool(step.ended[0]))
        self._cumulative_rewards[agent] = 0.0
        self._accumulate_rewards()
        self._select_agent()

    def _select_agent(self) -> None:
        session = self._tables.first_session
        self.agent_selection: str = self.possible_agents[session.seated[session.state.table.turn]]
        if self.render_mode == "human":
            self.render()

    def render(self) -> str | None:
        """The play to beat, and then every hand in the order of the seats. `>` marks the mover."""
        if self.render_mode is None:
            return None
        session = self._tables.first_session
        table = session.state.table
        lines = [f"[{play_text(int(table.top)) if table.top else ''}]"]
        for seat in range(self.rules.players):
            mark = ">" if table.playing and seat == table.turn else " "
            agent = self.possible_agents[session.seated[seat]]
            lines.append(f"{mark} {agent}: {cards_text(session.state.hands[seat])}")
        if self.render_mode == "ansi":
            return "\n".join(lines)
        print(*lines, sep="\n")
        return None

    def close(self) -> None:
        """There is nothing to release."""
