"""The check of a by-hand answer or a choice that knows only the form which the prompt asks for."""

from collections.abc import Mapping
from typing import Any

from mlbank.coach.compare import fitted, numeric, parts, picked, word
from mlbank.coach.data import Table
from mlbank.coach.slips import kind_of
from mlbank.coach.words import _


def complaint(form: Mapping[str, Any], value: Any) -> str:
    """What is wrong with the form of a plain `value`, if anything."""
    if value is None:
        return _("The value is None. Does the function that made it end in `return`?")
    return {"choice": _choice, "numbers": _numbers, "words": _words}.get(form["kind"], _other)(form, value)


def _choice(form: Mapping[str, Any], value: Any) -> str:
    options = frozenset(form["options"])
    chosen = picked(value.values() if isinstance(value, Table) else value, options)
    if not chosen or (options and not chosen <= options):
        return _("This is not one of the options. Copy the option's name, in quotes.")
    return (
        _("Only one option is right, and you gave several.") if form["single"] and options and len(chosen) > 1 else ""
    )


def _numbers(form: Mapping[str, Any], value: Any) -> str:
    array, shape = numeric(value, spelled=True), form["shape"]
    if array is None:
        return _("Expected {want}, but this is {got}.", want=_("numbers"), got=kind_of(value))
    if shape is not None and fitted(array, tuple(shape)).shape != tuple(shape):
        want, got = (" × ".join(map(str, each)) or "1" for each in (shape, array.shape))
        return _("This should hold {want} number(s), and it holds {got}.", want=want, got=got)
    return ""


def _words(form: Mapping[str, Any], value: Any) -> str:
    words = list((parts(value, [""]) or {0: None}).values())
    if not all(isinstance(each, str) for each in words):
        return _("Expected {want}, but this is {got}.", want=_("a list of words"), got=kind_of(value))
    if form["shape"] and len(words) != form["shape"][0]:
        return _("This should hold {want} word(s), and it holds {got}.", want=form["shape"][0], got=len(words))
    strange = [each for each in words if form["options"] and word(each) not in form["options"]]
    return _("`{word}` is not one of the question's words.", word=strange[0]) if strange else ""


def _other(_form: Mapping[str, Any], _value: Any) -> str:
    return ""
