"""Runs `grade_handin` over many hand-ins: here, in local processes, or on a dask cluster."""

import multiprocessing
import os
import pickle
import signal
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, ProcessPoolExecutor, wait
from contextlib import contextmanager
from functools import lru_cache
from itertools import chain, islice
from typing import Any

from mlbank import Problem
from mlbank.course.assignment import Assignment
from mlbank.grading.handin import GradedHandIn, faulty, grade_handin
from mlbank.intake.files import HandIn

Submit = Callable[[Assignment, HandIn], "Future[GradedHandIn]"]
Grader = Callable[[Assignment, Iterable[HandIn]], Iterator[tuple[HandIn, GradedHandIn]]]


def processors() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextmanager
def grader(assignments: Sequence[Assignment], jobs: int, scheduler: str = "") -> Iterator[Grader]:
    """A function that grades hand-ins in any order, and reads only a few ahead."""
    with _cluster(scheduler) if scheduler else _pool(assignments, jobs) as (submit, width):

        def grade(assignment: Assignment, handins: Iterable[HandIn]) -> Iterator[tuple[HandIn, GradedHandIn]]:
            handins = iter(handins)
            first = list(islice(handins, 2))
            if not scheduler and (jobs == 1 or len(first) < 2):
                return ((handin, grade_handin(assignment, handin)) for handin in chain(first, handins))
            return _spread(assignment, chain(first, handins), submit, width)

        yield grade


def _spread(
    assignment: Assignment, handins: Iterator[HandIn], submit: Submit, width: int
) -> Iterator[tuple[HandIn, GradedHandIn]]:
    pending: dict[Future[GradedHandIn], HandIn] = {}
    interrupted = []
    while True:
        pending |= {submit(assignment, handin): handin for handin in islice(handins, 3 * width - len(pending))}
        if not pending:
            break
        for future in wait(pending, return_when=FIRST_COMPLETED).done:
            handin = pending.pop(future)
            if future.cancelled() or future.exception():
                interrupted.append(handin)
            else:
                yield handin, future.result()
    # A worker died. Alone, each of its hand-ins shows whether it was the cause.
    for handin in interrupted:
        try:
            yield handin, submit(assignment, handin).result()
        except Exception as error:
            yield handin, faulty(assignment, f"a worker died: {error}")


_assignments: dict[str, Assignment] = {}


def _start_worker(assignments: Sequence[Assignment]) -> None:
    _assignments.update((assignment.name, assignment) for assignment in assignments)
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def follow_parent() -> None:
        parent = multiprocessing.parent_process()
        assert parent
        parent.join()
        os._exit(1)

    threading.Thread(target=follow_parent, daemon=True).start()


def _grade_locally(name: str, handin: HandIn) -> GradedHandIn:
    return grade_handin(_assignments[name], handin)


@contextmanager
def _pool(assignments: Sequence[Assignment], jobs: int) -> Iterator[tuple[Submit, int]]:
    pools: list[ProcessPoolExecutor] = []
    others = set(multiprocessing.active_children())

    def submit(assignment: Assignment, handin: HandIn) -> "Future[GradedHandIn]":
        if not pools:
            pools.append(ProcessPoolExecutor(jobs, multiprocessing.get_context("fork"), _start_worker, (assignments,)))
        try:
            return pools[0].submit(_grade_locally, assignment.name, handin)
        except BrokenExecutor:
            pools.pop().shutdown()
            return submit(assignment, handin)

    try:
        yield submit, jobs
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
    assignment.hidden.append(get_worker().local_directory)  # dask puts it on sys.path, and spills data there
    return assignment


def _grade_remotely(packed: bytes, handin: bytes) -> GradedHandIn:
    return grade_handin(_unpack(packed), pickle.loads(handin))


@contextmanager
def _cluster(address: str) -> Iterator[tuple[Submit, int]]:
    try:
        from distributed import Client
    except ImportError:
        raise Problem('--scheduler needs dask. In a clone of mlbank, run `pip install ".[cluster]"`.') from None
    try:
        client = Client(address, timeout=10)
        client.wait_for_workers(1, timeout=60)
    except (OSError, ValueError) as error:
        raise Problem(f"There is no dask scheduler with workers at {address}: {error}") from error
    packed: dict[str, Any] = {}
    executor = client.get_executor(pure=False)

    def submit(assignment: Assignment, handin: HandIn) -> "Future[GradedHandIn]":
        if assignment.name not in packed:  # a task, not scattered data, so that it outlives a worker
            packed[assignment.name] = client.submit(bytes, pickle.dumps(assignment), pure=False)
        return executor.submit(_grade_remotely, packed[assignment.name], pickle.dumps(handin))

    with client:
        yield submit, max(1, sum(client.nthreads().values()))
