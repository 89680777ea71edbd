# The public names. Type checkers read this file, and lazy-loader imports each name on first use.
# ruff: noqa: TID251, TID252 (lazy-loader understands only relative imports.)

from . import rl as rl
from . import strategies as strategies
from .advice.advise import advise as advise
from .advice.review import review as review
from .analysis.render.transcript import transcript as transcript
from .analysis.report import Report as Report
from .analysis.report import report as report
from .experiments.casino import casino as casino
from .experiments.compare import compare as compare
from .experiments.simulate import simulate as simulate
from .experiments.study import study as study
from .experiments.sweep import sweep as sweep
from .rl.environments import env as env
from .rl.environments import single_env as single_env
from .rl.environments import vector_env as vector_env
from .sheets.importing import import_sheet as import_sheet
from .sim.errors import DaifugoError as DaifugoError
from .sim.errors import DaifugoWarning as DaifugoWarning
from .sim.errors import InputError as InputError
from .sim.errors import StrategyError as StrategyError
from .sim.records.notation import hand_text as hand_text
from .sim.records.verify import verify as verify
from .sim.rules.loading import presets as presets
from .sim.rules.loading import rule_file as rule_file
from .sim.rules.loading import rules as rules
from .sim.rules.options import Rules as Rules
from .stored.replay import replay as replay
from .stored.run import Run as Run
from .stored.run import load as load
from .strategies.api.game import Game as Game
from .strategies.learning.training import train as train
from .tuning.tune import tune as tune
from .uecda.client import uecda_client as uecda_client
