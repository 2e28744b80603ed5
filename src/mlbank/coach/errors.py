"""Exceptions in plain words."""

import difflib
import re
from collections.abc import Collection

from mlbank.coach.calls import Outcome, error_name
from mlbank.coach.slips import Finding
from mlbank.coach.words import _


def explain(outcome: Outcome, names: Collection[str] | None = None) -> Finding:
    """`names` are those that the code could have meant. Without them, nothing of the message is repeated."""
    error, said = error_name(outcome.error), outcome.message
    if error == "NotImplementedError":
        return None, _("The code still reaches `raise NotImplementedError()`. Return the result before it.")
    if error == "MemoryError":
        return None, _("The code used more memory than allowed.")
    raised = _("The code raised {error}.", error=error)
    if error in ("NameError", "UnboundLocalError"):
        name = re.search(r"'(\w+)'", said)
        return "undefined_name", f"{raised} {_undefined(error, name[1], names) if name and names else ''}".strip()
    label, meaning = next(
        ((a, text) for a, pattern, text in _meanings() if re.search(pattern, f"{error}: {said}")), (None, "")
    )
    return label, f"{raised} {meaning}".strip()


def _undefined(error: str, name: str, names: Collection[str]) -> str:
    if error == "UnboundLocalError":
        return _(
            "The function assigns to `{name}`, so inside it that is a variable of its own. Here it has no value yet.",
            name=name,
        )
    if near := difflib.get_close_matches(name, sorted(set(names) - {name}), 1, 0.7):
        return _("`{name}` is not defined. Did you mean `{near}`?", name=name, near=near[0])
    return _("`{name}` is not defined: it is no argument, and nothing that has run sets or imports it.", name=name)


def _meanings() -> list[tuple[str | None, str, str]]:
    return [
        ("shapes_clash", r"^LinAlgError.*square", _("A square matrix is needed here.")),
        ("signature", r"^TypeError.*positional argument", _("A call has the wrong number of arguments.")),
        (
            "shapes_clash",
            r"^(ValueError|LinAlgError).*(matmul|not aligned|broadcast|dimension|reshape|shape mismatch)",
            _("Two shapes do not fit. Print the `.shape` of each array in this line."),
        ),
        (
            "if_on_array",
            r"^ValueError.*truth value",
            _("`if`, `max` or `and` needs one value, and was given a whole array."),
        ),
        ("integer_array", r"Cannot cast ufunc", _("An array of integers is updated in place with fractions.")),
        (None, r"^LinAlgError.*[Ss]ingular", _("This matrix has no inverse.")),
        (None, r"out of (bounds|range)", _("An index or axis goes past the end. They count from 0.")),
        (None, r"too many indices|invalid index to scalar", _("This has fewer dimensions than it is given indices.")),
        (None, r"indices must be|valid indices|used as indices|as an integer", _("A whole number is needed here.")),
        (None, r"^KeyError", _("There is no such key.")),
        (None, r"^ZeroDivisionError", _("Something is divided by zero.")),
        (None, r"^RecursionError", _("A function keeps calling itself.")),
        (
            None,
            r"NoneType",
            _("A value is None. Methods such as `sort` and `append` return None, as does a function with no `return`."),
        ),
        (
            None,
            r"is not callable",
            _("Something that is not a function is called. Is a `*` missing, or a function's name reused?"),
        ),
        (
            None,
            r"converted to Python scalars|element with a sequence",
            _("One number is needed, and this is an array."),
        ),
        (
            None,
            r"not iterable|has no len|not subscriptable|unsized|0-d array",
            _("A single value is used as if it held several."),
        ),
        (None, r"unpack", _("There are more names on the left than values on the right, or fewer.")),
        (
            None,
            r"^(Type|Attribute)Error.*('list'|\"list\"|sequence by non-int)",
            _("A list is used here as if it were something else."),
        ),
        (None, r"bitwise_xor|for \^", _("`^` is not a power in Python.")),
    ]
