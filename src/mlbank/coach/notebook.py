"""`coach.check` and `coach.summary`, as a student calls them in the released notebook."""

import textwrap
import unicodedata
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, Literal, NamedTuple

import numpy as np

from mlbank.coach import forms
from mlbank.coach.advice import Advice, Attempt, Example, from_results, wrong_entries
from mlbank.coach.calls import Outcome, copied
from mlbank.coach.data import plain
from mlbank.coach.practice import Practice
from mlbank.coach.rules import Reach
from mlbank.coach.source import Place
from mlbank.coach.words import _, speaking

BOLD, RED, PLAIN = "\x1b[1m", "\x1b[31m", "\x1b[0m"


class NotYet(AssertionError):
    """A check that does not pass. IPython shows it with no traceback."""

    def __init__(self, lines: list[str]) -> None:
        super().__init__("\n".join(lines))
        self.lines = lines

    def _render_traceback_(self) -> list[str]:
        marked = (f"{RED}{line}{PLAIN}" if line.lstrip().startswith("^") else line for line in self.lines[1:])
        return [f"{BOLD}{self.lines[0]}{PLAIN}", *marked]


class Result(NamedTuple):
    state: Literal["passes", "form", "fails", "blank", "waits"]
    says: str
    advice: Advice | None = None


class Coach:
    def __init__(self, packed: Mapping[str, Any], notebook: dict[str, Any]) -> None:
        self.packed, self.notebook, self.questions = packed, notebook, packed["questions"]

    def check(self, name: str) -> None:
        """Says that the answer passes, or raises with what is wrong."""
        with speaking(self.packed["catalog"]):
            if name not in self.questions:
                raise NotYet([_("There is no question called `{name}`.", name=name)])
            result = self._judge(name, explain=True)
            if result.state in ("passes", "form"):
                print(f"{'✓' if result.state == 'passes' else '○'} {result.says}")
                return
            lines = [f"✗ {result.says}", *(_explained(result.advice) if result.advice else ())]
        raise NotYet(lines) from None

    def summary(self) -> None:
        with speaking(self.packed["catalog"]):
            states = {name: self._judge(name, explain=False).state for name in self.questions}
            groups = {
                "✓ " + _("Pass the practice cases"): [n for n, state in states.items() if state == "passes"],
                "✗ " + _("Not right yet"): [n for n, state in states.items() if state in ("fails", "waits")],
                "✗ " + _("Not answered"): [n for n, state in states.items() if state == "blank"],
                "○ " + _("Answered, but the value is not checked here"): [n for n, s in states.items() if s == "form"],
                "○ " + _("Not checked by the coach"): self.packed["others"],
            }
        print("\n".join(f"{title}: {', '.join(names)}" for title, names in groups.items() if names))

    def _judge(self, name: str, explain: bool) -> Result:
        packed = self.questions[name]
        if self.notebook.get(name, ...) is ...:
            return self._absent(name)
        if absent := [each for each in packed.get("needs", ()) if each not in self.notebook]:
            return Result(
                "waits",
                _("`{name}` cannot be checked until the cell with `{other}` has run.", name=name, other=absent[0]),
            )
        if packed.get("own") and not str(self.notebook.get("student_id") or "").strip():
            return Result("blank", _("This question needs your id. Set `student_id`, in quotes."))
        return self._function(name, explain) if packed["is_function"] else self._variable(name)

    def _absent(self, name: str) -> Result:
        blank = _("`{name}` is not answered yet. Write your answer in the cell above, and run it.", name=name)
        near = [each for each in self.notebook if each != name and each.casefold() == name.casefold()]
        other = _("`{near}` is defined, but capital letters count.", near=near[0]) if near else ""
        return Result("blank", f"{blank} {other}".strip())

    def _variable(self, name: str) -> Result:
        packed, value = self.questions[name], self.notebook[name]
        value = plain(value) if not isinstance(value, Iterator) else plain([])  # Reading it would use it up.
        failed = _("`{name}` is not right yet.", name=name)
        if isinstance(self.notebook[name], Iterator) or not (complaint := forms.complaint(packed["form"], value)):
            complaint = ""
        if complaint:
            return Result("fails", failed, Advice(complaint))
        same_id = not packed.get("own") or self.notebook["student_id"] == packed.get("id")
        if "cases" not in packed or not same_id or isinstance(self.notebook[name], Iterator):
            return _form_only(name)
        key, outcomes = Practice(packed, self.notebook), [Outcome(value)]
        if key.passes(outcomes):
            return Result("passes", _("`{name}` is right.", name=name))
        advice = from_results(key, outcomes, ())
        advice.message = f"{advice.message} {wrong_entries(key, outcomes[0])}".strip()
        return Result("fails", failed, advice)

    def _function(self, name: str, explain: bool) -> Result:
        packed = self.questions[name]
        if not callable(self.notebook[name]):
            reused = _(
                "`{name}` is not a function any more. Has a later line reused its name? Run its cell again.", name=name
            )
            return Result("fails", reused)
        if not packed.get("cases"):
            return Result("form", _("`{name}` is defined. It is not checked here.", name=name))
        key = Practice(packed, self.notebook)
        tried = key.attempt()
        if not key.passes(tried.outcomes):
            if _is_blank(name, tried):
                return self._absent(name)
            reach = Reach(self.notebook[name], "", key.is_theirs)
            helpers = [
                h for h in packed["helpers"] if id(self.notebook.get(h, key)) in reach.objects or h in packed["needs"]
            ]
            if wrong := [h for h in helpers if h != name and self._judge(h, explain=False).state in ("fails", "blank")]:
                waits = _(
                    "`{name}` cannot be checked until `{other}`, which it uses, passes.", name=name, other=wrong[0]
                )
                return Result("waits", waits)
            with self._in_named_form(helpers):
                tried = (
                    Practice(packed, self.notebook).attempt()
                    if helpers and tried.outcomes[-1].error != "TimeoutError"
                    else tried
                )
                if not key.passes(tried.outcomes):
                    advice = key.advise(tried) if explain else None
                    return Result("fails", _("`{name}` is not right yet.", name=name), advice)
        if not packed["by_value"]:
            return _form_only(name)
        return Result("passes", _("`{name}` passes all {n} practice cases.", name=name, n=len(key.cases)))

    @contextmanager
    def _in_named_form(self, helpers: list[str]) -> Iterator[None]:
        """A helper that passes with a list or a column costs the next function nothing, as in the grader."""
        own = {name: self.notebook[name] for name in helpers if self.questions[name].get("cases")}
        try:
            for name, helper in own.items():
                want = Practice(self.questions[name], self.notebook).written[0]
                self.notebook[name] = helper if isinstance(helper, type) else _conforming(helper, want)
            yield
        finally:
            self.notebook.update(own)


def _conforming(helper: Any, want: Outcome) -> Any:
    def conforming(*args: Any, **kwargs: Any) -> Any:
        result = helper(*(a if isinstance(a, np.random.Generator) else copied([a])[0] for a in args), **kwargs)
        if want.kind not in ("ndarray", "float64", "float"):
            return result
        array = np.asarray(result)
        one_number = array.size == 1 and (want.kind != "ndarray" or not any(map(np.ndim, args)))
        return (
            array.reshape(())[()]
            if one_number
            else array.ravel()
            if np.ndim(want.value) == 1 and array.shape[1:] == (1,)
            else array
        )

    return conforming


def _form_only(name: str) -> Result:
    return Result("form", _("`{name}` has the right form. Its value is not checked here.", name=name))


def _is_blank(name: str, tried: Attempt) -> bool:
    """The stub's `raise` is reached, in the answer itself."""
    traceback = tried.error.__traceback__ if isinstance(tried.error, NotImplementedError) else None
    while traceback and traceback.tb_next:
        traceback = traceback.tb_next
    return bool(traceback and (traceback.tb_frame.f_code.co_name == name or "self" in traceback.tb_frame.f_locals))


def _explained(advice: Advice) -> Iterator[str]:
    yield from textwrap.wrap(advice.message, 100 * len(advice.message) // max(_width(advice.message), 1))
    for place in advice.places:
        yield from ("", *marked(place))
    if advice.example:
        yield from ("", *pasteable(advice.example))


def _width(text: str) -> int:
    return sum(2 if unicodedata.east_asian_width(letter) in "WF" else 1 for letter in text)


def marked(place: Place) -> list[str]:
    indent = len(place.text) - len(place.text.lstrip())
    before, inside = place.text[indent : place.start], place.text[place.start : place.end]
    heading = (
        _("In `{name}`, line {number}:", name=place.within, number=place.line)
        if place.within
        else _("Line {number}:", number=place.line)
    )
    return [
        heading,
        f"    {place.text[indent:]}",
        f"    {' ' * _width(before)}{'^' * max(_width(inside), 1)} {place.says}".rstrip(),
    ]


def pasteable(example: Example) -> list[str]:
    lines = [_("An input on which it fails:"), *(f"    {name} = {text}" for name, text in example.inputs)]
    lines += [f"    {example.call}"] if example.call else [example.how] if example.how else []
    lines.append(f"{_('Your result')}: {example.got}")
    return lines + ([f"{_('Expected')}: {example.expected}"] if example.expected else [])
