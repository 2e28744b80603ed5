"""Runs edited copies of a student's program, apart from their notebook and within fixed bounds."""

import ast
import copy
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from types import ModuleType
from typing import Any

import numpy as np

from mlbank.coach.calls import Outcome, copied, failure
from mlbank.coach.data import plain
from mlbank.coach.edits import NUMPY, Slot, Template, put
from mlbank.coach.key import Key
from mlbank.coach.source import Program, Unit, loaded

# Edited code may do anything that the student's names allow, so it is run only if all those merely compute.
HARMLESS = """builtins numpy math cmath scipy pandas sklearn itertools functools collections heapq bisect operator
statistics random copy fractions decimal string re typing dataclasses"""
HARMFUL = """open exec eval compile __import__ breakpoint input get_ipython globals exit quit save savez savetxt tofile
to_csv to_excel to_json to_pickle to_parquet dump plot hist"""
MAX_TICKS = 200_000
MAX_GROWTH = 2**28  # bytes, for the whole process
MAX_BYTES = 2**20  # by which one variable may outgrow the inputs


class Overrun(BaseException):
    """The edited code goes on far longer than the student's, or its data grows without end."""


def is_harmless(program: Program) -> bool:
    reach = program.reach
    modules = {each.__name__ for each in reach.objects.values() if isinstance(each, ModuleType)} | reach.imports
    modules |= {getattr(each, "__module__", None) or "builtins" for each in reach.objects.values() if callable(each)}
    names = {name.id for unit in program.units for name in loaded(unit.node)} | reach.attributes
    packages = {str(module).partition(".")[0].lstrip("_") for module in modules} - {"main__", "mlbank", "mlbank_coach"}
    return packages <= set(HARMLESS.split()) and names.isdisjoint(HARMFUL.split())


@contextmanager
def memory_bounded() -> Iterator[None]:
    """One call of a library can fill the memory between two steps. Only Linux can refuse it in time."""
    try:
        import resource

        before = resource.getrlimit(resource.RLIMIT_AS)
        with open("/proc/self/statm") as sizes:
            limit = int(sizes.read().split()[0]) * resource.getpagesize() + MAX_GROWTH
        resource.setrlimit(resource.RLIMIT_AS, (limit, before[1]))
    except (ImportError, OSError, ValueError):
        yield
        return
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_AS, before)


class Bench:
    """Holds the program as it is now edited. `spent` counts the work done, the same on every machine."""

    def __init__(self, key: Key, program: Program) -> None:
        self.key, self.program, self.spent = key, program, 0.0
        self.ticks, self.limit = 0, MAX_TICKS
        self.names: dict[str, Any] = program.names | {
            NUMPY: np,
            "_coach_tick": self._tick,
            "_coach_items": self._items,
            "print": _silent,
        }
        read = {name.id for unit in program.units for name in loaded(unit.node)}
        self.data = {
            name: value for name in read if type(value := self.names.get(name)) in (list, dict, set, np.ndarray)
        }
        self.sizes = {unit: sum(1 for _node in ast.walk(unit.node)) for unit in program.units}
        self.guards = {unit: list(_guards(unit)) for unit in program.units}
        self.weights = [0.05 + sum(getattr(a, "size", 0) for a in case) / 5000 for case in key.cases]
        self.room = MAX_BYTES + 20 * max(sum(map(sys.getsizeof, case)) for case in key.cases)

    def define(self, units: Iterable[Unit]) -> bool:
        """Says whether the edited code is still a program."""
        for unit in units:
            self.spent += 0.3 + self.sizes[unit] / 150
            undo = put([(slot, Template(text, _at(slot)).build(unit.node)) for slot, text in self.guards[unit]])
            try:
                exec(compile(ast.Module([unit.node], []), "<trial>", "exec", dont_inherit=True), self.names)
            except Exception:
                return False
            finally:
                put(undo)
        return True

    def run(self, index: int) -> Outcome:
        self.ticks = 0
        self.names.update({name: copy.copy(value) for name, value in self.data.items()})
        try:
            result = self.key.driven(self.names[self.program.name])(*copied(self.key.cases[index]))
            return Outcome(plain(result), kind=type(result).__name__)
        except Overrun:
            return Outcome(error="TimeoutError")
        except (Exception, SystemExit) as error:
            self.spent += 5 * isinstance(error, RecursionError)
            return failure(error)
        finally:
            self.spent += self.weights[index] + self.ticks / 80

    def calibrate(self, cases: Sequence[int], hangs: bool) -> list[Outcome]:
        """Run the program as the student wrote it, to see how many steps an edited one may need."""
        # A loop that ended too early, or never, shows nothing of its right length. But it runs over the inputs.
        size = max([1, *(a if type(a) is int else getattr(a, "size", 1) for case in self.key.cases for a in case)])
        least = min(300 + 6 * size, MAX_TICKS)
        self.limit, outcomes, most = least if hangs else MAX_TICKS, [], 0
        for index in cases:
            outcomes.append(self.run(index))
            most = max(most, self.ticks)
        self.limit = least if hangs else min(4 * most + least, MAX_TICKS)
        return outcomes

    def _tick(self, depth: int = 1) -> bool:
        self.ticks += 1
        if self.ticks > self.limit:
            raise Overrun
        # A value that is doubled or squared in each round would fill the memory long before the limit.
        if self.ticks % 4 == 0:
            for value in sys._getframe(depth).f_locals.values():
                if sys.getsizeof(value) > (500 if type(value) is int else self.room):
                    raise Overrun
        return True

    def _items(self, items: Iterable[Any]) -> Iterator[Any]:
        for item in items:
            self._tick(2)
            yield item


def _silent(*_args: Any, **_options: Any) -> None:
    pass


def _at(slot: Slot) -> Any:
    return getattr(slot[0], str(slot[1]))


def _guards(unit: Unit) -> Iterator[tuple[Slot, str]]:
    """Where steps are counted: in every loop, and in every `if`, which any recursion that ends must pass."""
    for node in ast.walk(unit.node):
        if isinstance(node, ast.For | ast.comprehension):
            yield (node, "iter"), "_coach_items(A)"
        elif isinstance(node, ast.While | ast.If | ast.IfExp):
            yield (node, "test"), "_coach_tick() and A"
