"""The verdict on a wrong answer, from its results on the hidden inputs.

Those only ever select among our own sentences. No text or number from them is quoted.
"""

import hashlib
import sys
from collections.abc import Sequence

from mlbank.coach.advice import Advice, from_results
from mlbank.coach.calls import Outcome, error_name
from mlbank.coach.show import show
from mlbank.course.verdicts import Status, Verdict
from mlbank.judge.key import Key

STATUS_OF_ERROR = {"": Status.WRONG, "NotImplementedError": Status.MISSING, "MemoryError": Status.MEMORY}


def diagnose(key: Key, outcomes: Sequence[Outcome], advice: Advice | None = None) -> Verdict:
    """The coach's `advice` says more, if there is any."""
    advice = advice if advice and advice.message else from_results(key, outcomes)
    error = next((error_name(outcome.error) for outcome in outcomes if outcome.error), "")
    seen = [o.error or show(o.value, digits=4, limit=sys.maxsize) for o in outcomes] if not advice.mistake else ""
    group = hashlib.sha256(repr(seen).encode()).hexdigest()[:12] if seen else ""
    return Verdict(STATUS_OF_ERROR.get(error, Status.ERROR), advice.message, advice.mistake, group=group)
