"""What one question of a bank exercise got."""

from dataclasses import dataclass, field
from functools import cached_property

from mlbank.coach.advice import Advice
from mlbank.coach.calls import Outcome
from mlbank.coach.recognition import Match, recognise
from mlbank.judge.key import Key
from mlbank.judge.reading import Reading
from mlbank.repair.scripts import Turn
from mlbank.run import wire
from mlbank.run.watch import Stopped


@dataclass(eq=False)
class Attempt:
    """At one place in one reading."""

    reading: Reading
    turn: Turn
    key: Key
    outcomes: list[Outcome]  # There are none if the name had no value.
    stop: Stopped | None = None
    offered: dict[str, wire.Form] = field(default_factory=dict)  # stand-ins
    used: set[str] = field(default_factory=set)  # those that were called
    typed_id: object = None
    advice: Advice | None = None
    follows: list[str] = field(default_factory=list)  # the student's earlier values from which it was worked

    def __post_init__(self) -> None:
        self.lacks_id = bool(self.key.question.own) and self.typed_id is None
        self.credit = 0.0 if self.lacks_id else self.key.credit(self.outcomes)

    @property
    def passes(self) -> bool:
        return self.credit == 1

    @cached_property
    def match(self) -> Match | None:
        """The known mistake behind its results."""
        return recognise(self.key, self.outcomes) if self.outcomes else None

    @property
    def is_function(self) -> bool:
        """Was there a function to call?"""
        return bool(self.outcomes or self.stop) and self.key.question.kind == "function"

    @property
    def has_value(self) -> bool:
        """Did it get as far as an answer, right or wrong? For a choice, that is one of the options."""
        if not self.outcomes or self.lacks_id or any(o.error or o.value is None for o in self.outcomes):
            return False
        key = self.key
        return key.question.kind != "choice" or bool((key.chosen(self.outcomes[0].value) or set()) & key.options)
