"""A question's practice cases, and all that the coach may know of it, as plain JSON."""

import sys
from collections.abc import Collection
from dataclasses import asdict
from typing import Any

import msgspec
import numpy as np

from mlbank.coach.calls import call
from mlbank.coach.compare import settle, unviewed
from mlbank.coach.data import plain
from mlbank.coach.key import Known
from mlbank.coach.practice import evaluate
from mlbank.coach.show import literal
from mlbank.exercise import Case, Withheld
from mlbank.judge import portable
from mlbank.judge.key import Key
from mlbank.run import arguments, wire

SHORT_CASE, LONG_CASE = 2500, 300_000  # characters. A longer case than the first is taken only if it is needed.
QUICK_SECONDS = 3  # where the reference runs few lines, unless held-out data leaves the method to the student
FEW_LINES = 100_000
ANY_FORM = wire.Code("def anything(*_answer_and_case):\n    return True", "anything", {})


def written_out(key: Key, case: Case) -> str:
    whole = arguments.as_typed(tuple(a.value if isinstance(a, Withheld) else a for a in case))
    items = [key.question.spelled(a.__name__) if _is_given(a) else literal(a) for a in whole]
    return f"({''.join(f'{item}, ' for item in items)})"


def _is_given(value: Any) -> bool:
    return callable(value) and getattr(value, "__module__", "") in (arguments.REFERENCE, "mlbank.exercise")


def fit_to_pack(key: Key) -> list[Case]:
    """Those of the cases that can be written out exactly, less the long ones that catch no further mistake."""
    texts = [written_out(key, case) for case in key.given_cases]
    usable = [i for i, text in enumerate(texts) if len(text) <= LONG_CASE and _comes_back(key, i, text)]
    usable = list({texts[i]: i for i in usable}.values())
    chosen = {i for i in usable if len(texts[i]) <= SHORT_CASE}
    by_length = sorted(usable, key=lambda i: len(texts[i]))
    if len(chosen) < len(usable):
        for _mistake, outcomes in key.slips:
            failing = key.failing(outcomes)
            chosen.update([] if chosen.intersection(failing) else [i for i in by_length if i in failing][:1])
        chosen.update(by_length[:2])
    return [key.given_cases[i] for i in sorted(chosen)]


def _comes_back(key: Key, index: int, text: str) -> bool:
    question, case = key.question, arguments.as_typed(key.whole_cases[index])
    try:
        again = evaluate(text, {question.spelled(a.__name__): a for a in case if _is_given(a)})
    except Exception:  # It is of a type that has no such code.
        return False
    return all(type(a) is type(b) and _is_same(a, b, key) for a, b in zip(again, case, strict=True))


def _is_same(again: Any, original: Any, key: Key) -> bool:
    if isinstance(original, np.random.Generator):
        return bool(again.bit_generator.state == original.bit_generator.state)
    if str(getattr(again, "dtypes", "")) != str(getattr(original, "dtypes", "")):
        return False
    return isinstance(original, np.ndarray) or not unviewed(plain(again), settle(plain(original)), key.question)


def pack(key: Key, asked: Collection[str], given: Collection[str], seconds: float) -> dict[str, Any]:
    """It holds no reference and no mistake's code. Without `cases`, the coach cannot check the question."""
    question, is_function = key.question, key.question.kind == "function"
    driver = question.driver and portable.for_notebook(question.driver, question)
    if not key.cases or (question.driver and not driver):
        return {"is_function": is_function}
    view = question.view and portable.for_notebook(question.view, question)
    properties = [(p.label, p.hint, portable.for_notebook(p.holds, question)) for p in key.properties]
    by_value = not question.has_secrets and bool(view) == bool(question.view) and all(code for *_p, code in properties)
    if not by_value:
        view, properties = None, [("", "", ANY_FORM)]
    code = [each for each in (driver, view, *(code for *_p, code in properties)) if each]
    needs = {name for each in code for name in each.questions.values()}
    needs |= {question.spelled(a.__name__) for case in key.whole_cases for a in case if _is_given(a)}
    functions = [q.name for q in question.helpers() if q.kind == "function" and q.name in asked]
    terms = {name: getattr(question, name) for name in ("kind", "atol", "rtol", "any_shape", "exact_text")}
    packed = {
        "is_function": is_function,
        "by_value": by_value,
        "terms": terms | ({} if by_value or not question.view else {"any_shape": True}),
        "wording": asdict(key.wording),
        "rules": question.rules,
        "driver": driver,
        "view": view,
        "properties": properties,
        "cases": [written_out(key, case) for case in key.given_cases],
        "withheld": [[i for i, a in enumerate(case) if isinstance(a, Withheld)] for case in key.given_cases],
        "written": [(literal(outcome.value), outcome.kind) for outcome in key.written],
        "known": [_known(each, is_function) for each in key.known] if by_value else [],
        "flows": [_known(each, is_function) for each in key.flows] if by_value else [],
        "needs": sorted(needs),
        "helpers": list(dict.fromkeys([*functions, *sorted(needs.intersection(asked))])),
        "given": sorted(given),
        "seconds": min(seconds, QUICK_SECONDS) if not key.withholds and _is_quick(key) else seconds,
    }
    return msgspec.to_builtins(packed)


def _known(known: Known, is_function: bool) -> Known:
    return known if is_function else known._replace(traces=literal(known.traces))  # type: ignore[arg-type]


def _is_quick(key: Key) -> bool:
    """By a count of lines, so that every machine makes the same release."""
    lines = 0

    def count(*_event: Any) -> Any:
        nonlocal lines
        lines += 1
        if lines > FEW_LINES:
            raise TimeoutError
        return count

    def counted(*case: Any) -> None:
        previous = sys.gettrace()
        sys.settrace(count)
        try:
            key.driven(key.question.reference)(*case)
        finally:
            sys.settrace(previous)

    with key.at_home():
        return not any(call(counted, case).error for case in key.cases) and sum(key.lengths) < 10 * SHORT_CASE * 4
