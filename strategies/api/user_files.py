"""Running a user's strategy file, always as it is on disk now."""

import builtins
import importlib
import os
import shutil
import sys
import tempfile
import threading
import tokenize
import weakref
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from importlib.abc import MetaPathFinder
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any, ClassVar

from daifugo.sim.compiler.bytecode import modules_imported
from daifugo.sim.compiler.dependencies import fingerprint
from daifugo.sim.errors import InputError, describe_exception
from daifugo.sim.language import tr
from daifugo.sim.textfile import read_text

MAX_CHARACTERS = 10_000_000


def load_file(path: Path) -> tuple[ModuleType, dict[str, bytes]]:
    """Run the file. Gives its module, and the contents of it and its neighbours by relative path."""
    if os.path.exists(path) and not os.path.isfile(path):  # noqa: PTH110, PTH113 (These never raise.)
        raise InputError(
            tr("{path} is not an ordinary file, so it cannot hold a strategy.", path=path)
        )
    source = _read_source(path)
    neighbours = _Neighbours(path.resolve().parent)
    importlib.invalidate_caches()
    try:
        code = compile(source, str(path.resolve()), "exec")
        # The module is named after a digest, so a file called random.py or numpy.py displaces nothing.
        # Cached machine code needs that name, so the digest leaves comments out.
        module = ModuleType(f"_daifugo_strategy_{fingerprint(code).digest[:16]}")
        module.__file__ = code.co_filename
        neighbours.adopt(module)
        with neighbours.importable():
            sys.modules[module.__name__] = module
            exec(code, vars(module))
    except (Exception, SystemExit) as error:
        raise InputError(
            tr("{path} cannot be loaded: {error}", path=path, error=describe_exception(error))
        ) from error
    files = neighbours.reached(modules_imported(code) | neighbours.found)
    sources = {file.relative_to(neighbours.folder).as_posix(): file.read_bytes() for file in files}
    return module, {path.name: path.read_bytes(), **sources}


def load_sources(sources: dict[str, bytes]) -> ModuleType:
    """Run the sources that `load_file` gave, on a machine that does not have the files."""
    folder = tempfile.mkdtemp(prefix="daifugo-strategy-")
    for name, contents in sources.items():
        (path := Path(folder, name)).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(contents)
    try:
        module = load_file(Path(folder, next(iter(sources))))[0]
    except InputError:
        shutil.rmtree(folder)
        raise
    # Its functions may import from the folder for as long as they live.
    weakref.finalize(_neighbours_of(vars(module)), shutil.rmtree, folder, ignore_errors=True)
    return module


def neighbour_code(function: FunctionType) -> list[CodeType]:
    """The code of the neighbouring modules that a strategy file's function imports as it runs."""
    neighbours = _neighbours_of(function.__globals__)
    if neighbours is None:
        return []
    return list(neighbours.reached(modules_imported(function.__code__)).values())


def _neighbours_of(namespace: dict[str, Any]) -> "_Neighbours | None":
    return namespace.get("__daifugo_neighbours__")


def _read_source(path: Path) -> str:
    """The file's text. A `coding:` line counts only if the file is not UTF-8 and fits that coding.

    Editors leave the line behind when they save in another encoding. `decode_source` would believe
    it, and would refuse UTF-16 and undeclared Shift_JIS.
    """
    with suppress(OSError, SyntaxError, ValueError, LookupError):
        if path.is_file() and path.stat().st_size <= MAX_CHARACTERS:
            raw = path.read_bytes()
            first_lines = (line.decode("ascii", "ignore").encode() for line in raw.splitlines()[:2])
            declared, _ = tokenize.detect_encoding(first_lines.__next__)
            is_utf8 = raw.decode(errors="ignore").encode() == raw
            if declared != "utf-8" and not is_utf8:
                return raw.decode(declared)
    return read_text(path, MAX_CHARACTERS)


class _FromSource(SourceFileLoader):
    neighbours: "_Neighbours"

    def get_code(self, fullname: str) -> CodeType:
        # Python would trust a .pyc whose source has the same size and the same second.
        return compile(_read_source(Path(self.path)), self.path, "exec")

    def exec_module(self, module: ModuleType) -> None:
        self.neighbours.adopt(module)
        super().exec_module(module)


class _Neighbours(MetaPathFinder):
    """The modules beside one loading of a strategy file, unless an installed one has the name.

    Two strategies may each have a helper.py, so they take turns in `sys.modules`.
    """

    _lock: ClassVar = threading.RLock()
    _active: ClassVar["_Neighbours | None"] = None

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.found: set[str] = set()
        self._set_aside: dict[str, ModuleType] = {}
        self._is_neighbour: dict[str, bool] = {}

    def adopt(self, module: ModuleType) -> None:
        """Make the module's import statements look here, whenever they run."""
        vars(module)["__builtins__"] = {**vars(builtins), "__import__": self._import}
        vars(module)["__daifugo_neighbours__"] = self

    def _import(self, name: str, *details: Any, **named: Any) -> ModuleType:
        is_relative = details[3] if len(details) > 3 else named.get("level")
        if not is_relative and not self._provides(name.partition(".")[0]):
            return builtins.__import__(name, *details, **named)
        with self.importable():
            return builtins.__import__(name, *details, **named)

    def _provides(self, name: str) -> bool:
        if name not in self._is_neighbour:
            installed = [entry for entry in sys.path if Path(entry).resolve() != self.folder]
            self._is_neighbour[name] = bool(
                name not in sys.builtin_module_names
                and PathFinder.find_spec(name, [str(self.folder)])
                and not PathFinder.find_spec(name, installed)
            )
        return self._is_neighbour[name]

    @contextmanager
    def importable(self) -> Iterator[None]:
        with self._lock:
            self._activate()
            # The list is replaced and not changed, because another thread may be iterating over it.
            sys.meta_path = [self, *sys.meta_path]
            try:
                yield
            finally:
                finders = list(sys.meta_path)
                finders.remove(self)
                sys.meta_path = finders

    def _activate(self) -> None:
        """Swap these neighbours into `sys.modules`, in place of another strategy's."""
        other = _Neighbours._active
        if other is not self:
            if other:
                names = [name for name in other.found if name in sys.modules]
                other._set_aside = {name: sys.modules.pop(name) for name in names}
            sys.modules.update(self._set_aside)
            _Neighbours._active = self

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if not (self._provides(name) if path is None else name.partition(".")[0] in self.found):
            return None
        spec = PathFinder.find_spec(name, path or [str(self.folder)])
        if spec is None:
            return None
        if isinstance(spec.loader, SourceFileLoader):
            spec.loader = loader = _FromSource(name, spec.loader.path)
            loader.neighbours = self
        self.found.add(name)
        return spec

    def reached(self, names: Iterable[str]) -> dict[Path, CodeType]:
        """The files here that importing these names may run. Nothing is run to find them."""
        files: dict[Path, CodeType] = {}
        waiting = sorted(names)
        while waiting:
            name = waiting.pop().partition(".")[0]
            if not name or not self._provides(name):
                continue
            for file in (self.folder / f"{name}.py", *sorted((self.folder / name).rglob("*.py"))):
                if file not in files:
                    # The import itself will report an error.
                    with suppress(SyntaxError, ValueError):
                        files[file] = compile(_read_source(file), file, "exec")
                        waiting += sorted(modules_imported(files[file]))
        return files
