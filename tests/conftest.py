import os
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import HealthCheck, settings

ROOT = Path(__file__).parent.parent
os.environ.setdefault("DAIFUGO_CACHE_DIR", str(ROOT / "build" / "test-cache"))
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
# Otherwise the engine that a test uses would depend on what earlier tests left in the cache.
os.environ.setdefault("DAIFUGO_SPECIALISE", "never")
os.environ.pop("DAIFUGO_LANG", None)
pytest.register_assert_rewrite("reference")

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture
def cli(tmp_path, monkeypatch):
    """Run a command in an empty folder, and check its exit code."""
    from daifugo.cli import main

    monkeypatch.chdir(tmp_path)

    def run(*words, code=0):
        result = CliRunner().invoke(main, list(map(str, words)), catch_exceptions=False)
        assert result.exit_code == code, result.output
        return result

    return run
