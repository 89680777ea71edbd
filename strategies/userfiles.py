"""Running a user's strategy file, always as it is on disk now."""

import hashlib
import importlib
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib.abc import MetaPathFinder
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from pathlib import Path
from types import CodeType, ModuleType

from daifugo.sim.errors import InputError, describe_exception
from daifugo.sim.textfile import read_text

MAX_CHARACTERS = 10_000_000


def load_file(path: Path) -> tuple[ModuleType, dict[str, str]]:
    """The module, and the text of each file that it is made of, by its path from that folder."""
    source = read_text(path, MAX_CHARACTERS)
    # Named by its text, so that a file called random.py or numpy.py displaces nothing.
    module = ModuleType(f"_daifugo_strategy_{hashlib.sha256(source.encode()).hexdigest()[:16]}")
    module.__file__ = str(path.resolve())
    sys.modules[module.__name__] = module
    try:
        with _neighbours_importable(folder := path.resolve().parent):
            exec(compile(source, module.__file__, "exec"), vars(module))
    except (Exception, SystemExit) as error:
        raise InputError(f"{path} cannot be loaded: {describe_exception(error)}") from error
    files = (getattr(sys.modules.get(name), "__file__", None) or "" for name in _neighbours_loaded)
    neighbours = [Path(file) for file in files if file.endswith(".py")]
    sources = {
        str(file.relative_to(folder)): read_text(file, MAX_CHARACTERS) for file in neighbours
    }
    return module, {path.name: source, **sources}


def load_sources(sources: dict[str, str]) -> ModuleType:
    """The same module, on a machine that does not have its files."""
    with tempfile.TemporaryDirectory() as folder:
        for name, text in sources.items():
            (path := Path(folder, name)).parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, encoding="utf-8")
        return load_file(Path(folder, next(iter(sources))))[0]


class _FromSource(SourceFileLoader):
    def get_code(self, fullname: str) -> CodeType:
        # Python would trust a .pyc whose source has the same size and the same second.
        return compile(read_text(Path(self.path), MAX_CHARACTERS), self.path, "exec")


class _Neighbours(MetaPathFinder):
    """Finds the modules beside a strategy file, unless an installed one has the name."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.found: list[str] = []

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if path is None:
            installed = [entry for entry in sys.path if Path(entry).resolve() != self.folder]
            if name in sys.builtin_module_names or PathFinder.find_spec(name, installed):
                return None
        elif name.partition(".")[0] not in self.found:
            return None
        spec = PathFinder.find_spec(name, path or [str(self.folder)])
        if spec is None:
            return None
        if isinstance(spec.loader, SourceFileLoader):
            spec.loader = _FromSource(name, spec.loader.path)
        self.found.append(name)
        return spec


_neighbours_loaded: list[str] = []


@contextmanager
def _neighbours_importable(folder: Path) -> Iterator[None]:
    while _neighbours_loaded:  # They may have been edited since.
        sys.modules.pop(_neighbours_loaded.pop(), None)
    importlib.invalidate_caches()
    finder = _Neighbours(folder)
    sys.meta_path.insert(0, finder)
    try:
        yield
    finally:
        sys.meta_path.remove(finder)
        _neighbours_loaded.extend(finder.found)
