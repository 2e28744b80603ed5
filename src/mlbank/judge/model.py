"""What the model answer's marks say about this machine."""

from mlbank.course.verdicts import Status, Verdict
from mlbank.judge.reading import Marked, ModelRun, Result, failed
from mlbank.run import wire
from mlbank.run.watch import Stopped


def model_run(marked: Marked) -> ModelRun:
    # A source notebook that gives no answer shows nothing about the test.
    lost = {name: v for name, v in marked.verdicts.items() if v.status not in (Status.CORRECT, Status.MISSING)}
    faults = {name: v.detail or _error_before(marked, name) or _told(v) for name, v in lost.items()}
    leftovers = marked.readings[0].leftovers if marked.readings else wire.Leftovers()
    return ModelRun(faults, frozenset(marked.noisy), tuple(leftovers.modules), leftovers.replaced)


def _told(verdict: Verdict) -> str:
    return f"{verdict.message} On an example it gives {verdict.example.got}" if verdict.example else verdict.message


def _error_before(marked: Marked, question: str) -> str:
    """The test's own error, after the first error above it, which may well explain it."""
    errors: list[Result] = []
    for cell, results in marked.readings[0].results.items() if marked.readings else ():
        own = cell.is_check and cell.cell.grade_id == question
        if own or not (errors or cell.is_check):
            errors += [result for _turn, result in results if failed(result)]
        if own:
            break
    return "; then ".join(dict.fromkeys(map(_described, errors)))


def _described(result: Result) -> str:
    if isinstance(result, Stopped):
        return f"it runs into the {result.why} limit"
    return " ".join(f"{result.error}: {result.message[:200]}".split()).rstrip(":")
