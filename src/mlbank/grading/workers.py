"""Runs `grade_handin` over many hand-ins: here, in local processes, or on a dask cluster."""

import multiprocessing
import os
import pickle
import signal
import threading
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, ProcessPoolExecutor, wait
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import chain, islice
from multiprocessing.sharedctypes import Synchronized
from typing import Any

from mlbank import Problem
from mlbank.course.assignment import Assignment
from mlbank.grading.handin import GradedHandIn, ModelRuns, faulty, grade_handin, run_models
from mlbank.intake.files import HandIn

Submit = Callable[..., "Future[Any]"]  # runs `function(assignment, *arguments)` on a worker
Grader = Callable[[Assignment, Iterable[HandIn]], Iterator[tuple[HandIn, GradedHandIn]]]
WORKER_WAIT = 60  # seconds that a cluster may be without any worker


def processors() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@dataclass(frozen=True)
class Workers:
    submit: Submit
    width: int
    check: Callable[[], None] = lambda: None  # raises a Problem if they are all gone

    def wait(self, futures: Collection["Future[Any]"]) -> set["Future[Any]"]:
        """Those of `futures` that are done, once there are any."""
        while not (done := wait(futures, timeout=1, return_when=FIRST_COMPLETED).done):
            self.check()
        return done


@contextmanager
def grader(
    assignments: Sequence[Assignment], jobs: int, scheduler: str, warn: Callable[[str], None]
) -> Iterator[Grader]:
    """A function that grades hand-ins in any order, and reads only a few ahead. The model answer goes first."""
    with _cluster(scheduler) if scheduler else _pool(assignments, jobs) as workers:

        def grade(assignment: Assignment, handins: Iterable[HandIn]) -> Iterator[tuple[HandIn, GradedHandIn]]:
            handins = iter(handins)
            if not (first := list(islice(handins, 2))):
                return
            here = not scheduler and (jobs == 1 or len(first) < 2)
            models = run_models(assignment) if here else _run_models(assignment, workers)
            for lesson, runs in models.items():
                for question, cause in (fault for run in runs for fault in run.faults.items()):
                    warn(f"{assignment.name}: {lesson}.ipynb's model answer fails {question} on this machine: {cause}")
            if here:
                yield from ((handin, grade_handin(assignment, models, handin)) for handin in chain(first, handins))
            else:
                yield from _spread(assignment, models, chain(first, handins), workers)

        yield grade


def _run_models(assignment: Assignment, workers: Workers) -> ModelRuns:
    """Every worker would spend this time on starting its server, so each is given the job, and the first counts."""
    futures = [workers.submit(run_models, assignment) for _ in range(workers.width)]
    try:
        return workers.wait(futures).pop().result()
    except BrokenExecutor as error:
        raise Problem(f"{assignment.name}: a worker died while it graded the model answer: {error}") from error


def _spread(
    assignment: Assignment, models: ModelRuns, handins: Iterator[HandIn], workers: Workers
) -> Iterator[tuple[HandIn, GradedHandIn]]:
    def submit(handin: HandIn) -> "Future[GradedHandIn]":
        return workers.submit(grade_handin, assignment, models, handin)

    pending: dict[Future[GradedHandIn], HandIn] = {}
    interrupted = []
    while True:
        pending |= {submit(handin): handin for handin in islice(handins, 3 * workers.width - len(pending))}
        if not pending:
            break
        for future in workers.wait(pending):
            handin = pending.pop(future)
            if future.cancelled() or future.exception():
                interrupted.append(handin)
            else:
                yield handin, future.result()
    # A worker died. Alone, each of its hand-ins shows whether it was the cause.
    for handin in interrupted:
        future = workers.wait([submit(handin)]).pop()
        error = "it was cancelled" if future.cancelled() else future.exception()
        yield handin, faulty(assignment, f"a worker died: {error}") if error else future.result()


_assignments: dict[str, Assignment] = {}


def _start_worker(assignments: Sequence[Assignment], jobs: int, started: "Synchronized[int]") -> None:
    if jobs == processors():
        _keep_to_one_core(started)
    _assignments.update((assignment.name, assignment) for assignment in assignments)
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def follow_parent() -> None:
        parent = multiprocessing.parent_process()
        assert parent
        parent.join()
        os._exit(1)

    threading.Thread(target=follow_parent, daemon=True).start()


def _keep_to_one_core(started: "Synchronized[int]") -> None:
    """A worker, its servers and their children take turns, and forking costs less where they share a core."""
    with started.get_lock(), suppress(OSError, AttributeError):  # Only Linux has these calls.
        os.sched_setaffinity(0, [sorted(os.sched_getaffinity(0))[started.value]])
        started.value += 1


def _run_locally(function: Callable[..., Any], name: str, *arguments: Any) -> Any:
    return function(_assignments[name], *arguments)


@contextmanager
def _pool(assignments: Sequence[Assignment], jobs: int) -> Iterator[Workers]:
    pools: list[ProcessPoolExecutor] = []
    others = set(multiprocessing.active_children())

    def submit(function: Callable[..., Any], assignment: Assignment, *arguments: Any) -> "Future[Any]":
        if not pools:
            context = multiprocessing.get_context("fork")
            pools.append(ProcessPoolExecutor(jobs, context, _start_worker, (assignments, jobs, context.Value("i", 0))))
        try:
            return pools[0].submit(_run_locally, function, assignment.name, *arguments)
        except BrokenExecutor:
            pools.pop().shutdown()
            return submit(function, assignment, *arguments)

    try:
        yield Workers(submit, jobs)
    except BaseException:
        for worker in set(multiprocessing.active_children()) - others:
            worker.kill()
        raise
    finally:
        for pool in pools:
            pool.shutdown(cancel_futures=True)


@lru_cache(maxsize=4)
def _unpack(packed: bytes) -> Assignment:
    from distributed import get_worker

    assignment = pickle.loads(packed)  # from the driver, never from student code
    # dask puts its own folder on sys.path, and spills data there.
    return replace(assignment, hidden=[*assignment.hidden, get_worker().local_directory])


def _run_remotely(function: Callable[..., Any], packed: bytes, arguments: bytes) -> Any:
    return function(_unpack(packed), *pickle.loads(arguments))


@contextmanager
def _cluster(address: str) -> Iterator[Workers]:
    try:
        from distributed import Client
    except ImportError:
        raise Problem('--scheduler needs dask. In a clone of mlbank, run `pip install ".[cluster]"`.') from None
    try:
        client = Client(address, timeout=10)
        client.wait_for_workers(1, timeout=WORKER_WAIT)
    except (OSError, ValueError) as error:
        raise Problem(f"There is no dask scheduler with workers at {address}: {error}") from error
    packed: dict[str, Any] = {}
    executor = client.get_executor(pure=False)

    def submit(function: Callable[..., Any], assignment: Assignment, *arguments: Any) -> "Future[Any]":
        if assignment.name not in packed:  # a task, not scattered data, so that it outlives a worker
            packed[assignment.name] = client.submit(bytes, pickle.dumps(assignment), pure=False)
        return executor.submit(_run_remotely, function, packed[assignment.name], pickle.dumps(arguments))

    def check() -> None:
        try:
            client.wait_for_workers(1, timeout=WORKER_WAIT)
        except OSError as error:
            advice = "What was graded is stored. Start one, and run the same command again"
            raise Problem(
                f"The dask scheduler at {address} has had no worker for {WORKER_WAIT} s. {advice}."
            ) from error

    with client:
        yield Workers(submit, max(1, sum(client.nthreads().values())), check)
