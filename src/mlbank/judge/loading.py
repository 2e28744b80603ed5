"""Loads a reference module, with its imports and its files, and draws its questions' hidden inputs."""

import builtins
import hashlib
import linecache
import shutil
import tempfile
import threading
import traceback
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import chdir, contextmanager, suppress
from dataclasses import dataclass, field
from functools import cached_property
from multiprocessing.util import Finalize
from pathlib import Path
from types import ModuleType, SimpleNamespace
from typing import Any

import numpy as np

from mlbank import Problem
from mlbank.coach.recognition import is_telling
from mlbank.coach.show import literal
from mlbank.course.code import filled_names, statements_of
from mlbank.course.modules import imported
from mlbank.exercise import AnyQuestion, Case, Function, Inputs, Question, Withheld
from mlbank.judge import packing
from mlbank.judge.key import Key
from mlbank.run import arguments
from mlbank.run.arguments import REFERENCE

PUBLIC_DRAWS, MAX_DRAWS = 8, 40
_working_directory = threading.RLock()  # A process has one, and a cluster's worker has many threads.


@dataclass
class Files:
    """What a module finds in its working directory. They travel as bytes, since a worker may have no shared disk."""

    data: Mapping[str, bytes] = field(default_factory=dict)
    links: Mapping[str, str] = field(default_factory=dict)

    @cached_property
    def folder(self) -> Path:
        folder = Path(tempfile.mkdtemp(prefix="mlbank-files-"))
        Finalize(self, shutil.rmtree, [folder, True], exitpriority=0)  # Unlike atexit, this runs in a pool's worker.
        for name, data in self.data.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(data)
        for name, target in self.links.items():
            with suppress(FileExistsError):
                (folder / name).symlink_to(target)
        return folder

    @contextmanager
    def entered(self) -> Iterator[None]:
        if self.data or self.links:
            with _working_directory, chdir(self.folder):
                yield
        else:
            yield


class Exercise:
    """A reference module, loaded. `given` is the notebook's given code, which makes numbers of one's own."""

    def __init__(self, name: str, sources: Mapping[str, str], given: Sequence[str], files: Files, secret: str) -> None:
        self.path, self.sources, self.given, self.files, self.secret = _path(name), sources, given, files, secret
        try:
            with files.entered():
                self.namespace = vars(self._load(name))
        except Exception as error:
            frames = [f for f in traceback.extract_tb(error.__traceback__) if f.filename in map(_path, sources)]
            where = f"{frames[-1].filename}, line {frames[-1].lineno}" if frames else self.path
            raise Problem(f"{where}: {type(error).__name__}: {error}") from error
        self.questions: dict[str, AnyQuestion] = {q.name: q for q in self.namespace.values() if isinstance(q, Question)}
        self._keys: dict[str, Key] = {}
        self._practice: dict[str, Key] = {}
        self._public: dict[str, dict[bytes, Case]] = {}
        self._packed: dict[tuple[str, float, bool], dict[str, Any]] = {}
        self._makers: dict[str, Function] = {}

    def _load(self, name: str, importers: tuple[str, ...] = ()) -> ModuleType:
        """Each importer gets a copy of its own, so what it adds to a shared question shows in no other lesson."""
        loaded: dict[str, ModuleType] = {}

        def neighbour(path: str) -> ModuleType:
            if path not in self.sources:
                raise ImportError(f"{_path(path)} does not exist")
            if path in (*importers, name):
                raise ImportError(f"{_path(path)} imports itself, in the end")
            if path not in loaded:
                loaded[path] = self._load(path, (*importers, name))
            return loaded[path]

        def import_(
            module: str, scope: Any = None, _locals: Any = None, names: Sequence[str] = (), level: int = 0
        ) -> Any:
            if not level:
                return __import__(module, scope, None, names)
            path = imported(name, module, level)
            inside = {each: f"{path}/{each}".removeprefix("./") for each in names}
            if module and (path in self.sources or self.sources.keys().isdisjoint(inside.values())):
                return neighbour(path)
            return SimpleNamespace(**{each: neighbour(inner) for each, inner in inside.items()})

        module, source = ModuleType(REFERENCE), self.sources[name]
        vars(module).update(__builtins__=vars(builtins) | {"__import__": import_}, __source__=source)
        linecache.cache[_path(name)] = len(source), None, source.splitlines(keepends=True), _path(name)
        exec(compile(source, _path(name), "exec"), vars(module))
        for variable, question in vars(module).items():
            if isinstance(question, Question):
                question.__name__, question.at_home = question.__name__ or variable, self.files.entered
        return module

    def key(self, name: str, student_id: object = None) -> Key:
        if name not in self.questions:
            raise Problem(f"{self.path} has no question called {name}")
        if self.questions[name].own:
            return self.drawn(name, student_id)
        if name not in self._keys:
            self._keys[name] = self.drawn(name, self.secret)
        return self._keys[name]

    def drawn(self, name: str, seed: object) -> Key:
        """A question's key for one secret or, where it uses numbers of one's own, for one id."""
        question = self.questions[name]
        with self._explained(name):
            if question.own:
                return Key(question, [tuple(self._maker(question.spelled(question.own))(seed))])
            groups = self._hidden_cases(question, str(seed)) if question.inputs else [[question.on]]
            return Key(question, [case for cases in groups for case in cases], list(map(len, groups)))

    @contextmanager
    def _explained(self, name: str) -> Iterator[None]:
        try:
            with self.files.entered():
                yield
        except Exception as error:
            cause = error if isinstance(error, Problem) else f"its inputs raise {type(error).__name__}: {error}"
            raise Problem(f"{self.path}: {name}: {cause}") from error

    def _hidden_cases(self, question: AnyQuestion, secret: str) -> list[list[Case]]:
        """A case that has few forms may come out as it is in the notebook. Then all are drawn again."""
        public, draws = {*self.public_cases(question), *map(_identity, question.examples)}, []
        for turn in range(MAX_DRAWS):
            groups = _draw(question.inputs, f"{secret}:{question.__name__}" + "'" * turn)
            draws.append((sum(_identity(case) in public for cases in groups for case in cases), groups))
            if not draws[-1][0]:
                break
        return min(draws, key=lambda draw: draw[0])[1]

    def public_cases(self, question: AnyQuestion) -> dict[bytes, Case]:
        """The inputs for public seeds. A case that is the same for every seed carries marks, and is left out."""
        if question.name not in self._public:
            inputs = [question.practice] if question.practice else question.inputs
            draws = [
                {_identity(case): case for cases in _draw(inputs, f"practice {number}") for case in cases}
                for number in range(PUBLIC_DRAWS)
            ]
            counts = Counter(identity for draw in draws for identity in draw)
            cases = {identity: case for identity, case in draws[0].items() if counts[identity] < PUBLIC_DRAWS}
            # A few labels say little of what went wrong, so such a question gets more cases.
            if cases and not question.practice and not is_telling(Key(question, list(cases.values())).written):
                cases |= {identity: case for d in draws[1:3] for identity, case in d.items() if counts[identity] == 1}
            self._public[question.name] = cases
        return self._public[question.name]

    def practice(self, name: str) -> Key:
        """The cases of a function question that carry no marks: its examples, and its inputs for public seeds."""
        if name not in self._practice:
            question = self.questions[name]
            with self._explained(name):
                key = Key(question, [*question.examples, *self.public_cases(question).values()])
                cases = packing.fit_to_pack(key)
                self._practice[name] = key if len(cases) == len(key.cases) else Key(question, cases)
        return self._practice[name]

    def packed(self, name: str, seconds: float, hidden: bool = False) -> dict[str, Any]:
        if (name, seconds, hidden) not in self._packed:
            key = Key(self.questions[name], packing.fit_to_pack(self.key(name))) if hidden else self.practice(name)
            given = filled_names(statement for code in self.given for statement in statements_of(code))
            self._packed[name, seconds, hidden] = packing.pack(key, self.questions, given, seconds)
        return self._packed[name, seconds, hidden]

    def _maker(self, name: str) -> Function:
        if name not in self._makers:
            cell = next((code for code in self.given if f"def {name}(" in code), None)
            if cell is None:
                raise Problem(f"no read-only cell of the notebook defines {name}")
            namespace: dict[str, Any] = {"np": np}
            exec(cell, namespace)
            self._makers[name] = namespace[name]
        return self._makers[name]


def _path(name: str) -> str:
    return f"reference_solutions/{name}.py"


def _seed(text: str) -> int:
    return int.from_bytes(hashlib.sha256(text.encode()).digest())


def _identity(case: Case) -> bytes:
    values = arguments.as_typed(tuple(a.value if isinstance(a, Withheld) else a for a in case))
    parts = [(a.shape, a.tobytes()) if isinstance(a, np.ndarray) else literal(a) for a in values]
    return hashlib.sha256(repr(parts).encode()).digest()


def _draw(generators: Iterable[Inputs], secret: str) -> list[list[Case]]:
    rng = np.random.default_rng(_seed(secret))

    def handed_over(argument: Any) -> Any:
        """Student code could wind the inputs' own generator back, and so draw what is withheld."""
        return np.random.default_rng(_seed(f"{secret}:{rng.random()}")) if argument is rng else argument

    groups = [list(inputs(rng)) for inputs in generators]
    if not all(cases and all(isinstance(case, tuple) for case in cases) for cases in groups):
        raise Problem("its inputs must yield tuples of arguments, such as (x,)")
    return [[tuple(map(handed_over, case)) for case in cases] for cases in groups]
