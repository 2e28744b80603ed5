"""Training and validation error: which of two gaps is large, and what to do about it."""

from collections.abc import Callable
from functools import wraps

import numpy as np

from mlbank.exercise import Cases, Rng, Vector, by_hand, choice, question

EXAMPLES = [
    (0.03, 0.2, 0.02, 0.05),
    (0.2, 0.22, 0.05, 0.05),
    (0.2, 0.4, 0.05, 0.05),
    (0.24, 0.28, 0.2, 0.05),
    (0.1, 0.11, 0.3, 0.05),
    (0.3, 0.2, 0.29, 0.05),
    (0.5, 0.75, 0.25, 0.25),
    (0.1, 0.13, 0.07, 0.02),
]


def error_rates(rng: Rng) -> Cases:
    # The two gaps, in tolerances: each diagnosis, with narrow and wide tolerances, then each gap negative.
    for bias_gap, variance_gap, tolerance in [
        (3, 0.5, 0.01),
        (0.3, 4, 0.03),
        (2.5, 1.1, 0.02),
        (1.1, 2, 0.11),
        (0.9, 0.9, 0.12),
        (-2, 0.5, 0.06),
        (2, -1.6, 0.08),
        (-1.5, 2, 0.07),
    ]:
        tolerance *= rng.uniform(0.9, 1.1)
        target = rng.uniform(0.2, 0.3)
        train = target + bias_gap * tolerance
        yield train, train + variance_gap * tolerance, target, tolerance
    # A gap that equals the tolerance, in exact numbers: the first, the second, and the first beside a large one.
    target = int(rng.integers(1, 12)) / 64
    yield target + 0.125, target + 0.1875, target, 0.125
    yield target + 0.5, target + 0.75, target, 0.25
    yield target + 0.25, target + 0.75, target, 0.25
    yield 0.0, 1.0, 0.0, 0.0
    # Both gaps exceed the tolerance by 3e-7, which rounding would hide. On errors this small, np.isclose sees it.
    start = int(rng.integers(1, 30)) * 1000
    yield (start + 50_003) / 1e7, (start + 100_006) / 1e7, start / 1e7, 0.005


def verdict(underfits: bool, overfits: bool) -> str:
    if underfits:
        return "both" if overfits else "bias"
    return "variance" if overfits else "neither"


@choice
def diagnosis() -> str:
    return "variance"


diagnosis.mistake_table(
    swapped=("bias",
        "Bias shows as failure on the very examples that the model was fitted to. How far is this training error from "
        "the target?"),
    bias_from_validation=("both",
        "Only one gap is large. The bias gap ends at the training error, not at the validation error."),
    training_only=("neither",
        "The training error is close to the target, but that is only the first gap. How does the model do on new "
        "examples?"),
)  # fmt: skip


@choice
def remedies() -> set[str]:
    return {"b", "e"}


remedies.mistake_table(
    bigger_model=({"a", "b", "e"},
        "A bigger model helps to fit the training examples, and this one fits them already. Which gap would more "
        "freedom widen?"),
    train_longer=({"b", "c", "e"},
        "Longer training works on the training error, which is only 0.01 above the target. Where is the rest of the "
        "error?"),
    more_validation=({"b", "d", "e"},
        "More validation examples measure the error more precisely. The model never learns from them, so it stays as "
        "it was."),
    data_missed=({"e"}, "You have left out a remedy. What makes the accidents of a training set cancel out?"),
    regularisation_missed=({"b"},
        "You have left out a remedy. What discourages a model from bending to fit every example?"),
    bias_remedies=({"a", "c"},
        "These are the remedies for underfitting: they lower the training error. Is that where this model fails?"),
)  # fmt: skip


@question(inputs=error_rates, examples=EXAMPLES)
def diagnose(train_error: float, val_error: float, target_error: float, tolerance: float) -> str:
    return verdict(train_error - target_error > tolerance, val_error - train_error > tolerance)


@diagnose.alternative
def by_table(train_error: float, val_error: float, target_error: float, tolerance: float) -> str:
    large = np.diff([target_error, train_error, val_error]) > tolerance
    return np.array([["neither", "variance"], ["bias", "both"]])[int(large[0]), int(large[1])]


@diagnose.alternative
def by_thresholds(train_error: float, val_error: float, target_error: float, tolerance: float) -> str:
    if train_error <= target_error + tolerance:
        return "neither" if val_error <= train_error + tolerance else "variance"
    return "bias" if val_error <= train_error + tolerance else "both"


@diagnose.alternative
def with_an_epsilon(train_error: float, val_error: float, target_error: float, tolerance: float) -> str:
    return diagnose(train_error, val_error, target_error, tolerance + 1e-12)


@by_hand(own="my_numbers", by_entry=True)
def my_diagnoses(train: Vector, val: Vector, target: float, tolerance: float) -> list[str]:
    return [diagnose(*errors, target, tolerance) for errors in zip(train, val, strict=True)]


def also_by_hand(rule: Callable[..., str]) -> Callable[..., str]:
    """Register a wrong rule on `my_diagnoses` too, applied to each model in turn."""

    @my_diagnoses.mistake
    @wraps(rule)
    def on_each(train: Vector, val: Vector, target: float, tolerance: float) -> list[str]:
        return [rule(*errors, target, tolerance) for errors in zip(train, val, strict=True)]

    return rule


@diagnose.mistake
@also_by_hand
def swapped(train_error: float, val_error: float, target_error: float, tolerance: float) -> str:
    """Bias and variance have changed places. Which of them shows already on the training examples?"""
    return verdict(val_error - train_error > tolerance, train_error - target_error > tolerance)


@diagnose.bug
@also_by_hand
def never_both(train_error: float, val_error: float, target_error: float, tolerance: float) -> str:
    """A model with two large gaps is called `"bias"`. Look at both gaps before you settle on a word: in code, the
    first `return` ends the function."""
    return (
        "bias" if train_error - target_error > tolerance else diagnose(train_error, val_error, target_error, tolerance)
    )


@diagnose.bug
@also_by_hand
def variance_hides_both(train_error: float, val_error: float, target_error: float, tolerance: float) -> str:
    """A model with two large gaps is called `"variance"`. Look at both gaps before you settle on a word: in code,
    check the order of your tests."""
    return (
        "variance" if val_error - train_error > tolerance else diagnose(train_error, val_error, target_error, tolerance)
    )


@diagnose.mistake
def larger_gap_wins(train_error: float, val_error: float, target_error: float, tolerance: float) -> str:
    """When both gaps are large, you name only the larger. Compare each gap with the tolerance, not with the other
    gap."""
    found = diagnose(train_error, val_error, target_error, tolerance)
    larger = "bias" if train_error - target_error > val_error - train_error else "variance"
    return larger if found == "both" else found


@diagnose.mistake
@also_by_hand
def target_ignored(train_error: float, val_error: float, target_error: float, tolerance: float) -> str:
    """The target plays no part, so a hard task looks like a bad model. From where is the bias gap measured?"""
    return verdict(train_error > tolerance, val_error - train_error > tolerance)


@diagnose.mistake
@also_by_hand
def absolute_gap(train_error: float, val_error: float, target_error: float, tolerance: float) -> str:
    """A negative gap is counted as large. Doing better than expected is not a fault: keep each gap's sign."""
    return verdict(abs(train_error - target_error) > tolerance, abs(val_error - train_error) > tolerance)


@diagnose.bug
@also_by_hand
def stopped_at_negative_gap(train_error: float, val_error: float, target_error: float, tolerance: float) -> str:
    """A model whose training error beats the target is called `"neither"`. That settles only the bias gap: how does
    it do on new examples?"""
    return "neither" if train_error < target_error else diagnose(train_error, val_error, target_error, tolerance)


@diagnose.bug
def absolute_bias_gap(train_error: float, val_error: float, target_error: float, tolerance: float) -> str:
    """A training error far below the target is called bias. Keep the sign of that gap."""
    return verdict(abs(train_error - target_error) > tolerance, val_error - train_error > tolerance)


@diagnose.bug
def absolute_variance_gap(train_error: float, val_error: float, target_error: float, tolerance: float) -> str:
    """A validation error far below the training error is called variance. Keep the sign of that gap."""
    return verdict(train_error - target_error > tolerance, abs(val_error - train_error) > tolerance)


@diagnose.mistake
@also_by_hand
def variance_from_target(train_error: float, val_error: float, target_error: float, tolerance: float) -> str:
    """Your variance gap starts at the target, so it takes in the bias gap too. Which two errors does it lie
    between?"""
    return verdict(train_error - target_error > tolerance, val_error - target_error > tolerance)


@diagnose.mistake
@also_by_hand
def bias_to_validation(train_error: float, val_error: float, target_error: float, tolerance: float) -> str:
    """Your bias gap runs all the way to the validation error. Which error shows whether the model can fit its own
    examples?"""
    return verdict(val_error - target_error > tolerance, val_error - train_error > tolerance)


@diagnose.mistake
@also_by_hand
def bias_gap_reversed(train_error: float, val_error: float, target_error: float, tolerance: float) -> str:
    """The bias gap has the wrong sign. It should be positive when the model does worse than the target."""
    return verdict(target_error - train_error > tolerance, val_error - train_error > tolerance)


@diagnose.mistake
@also_by_hand
def variance_gap_reversed(train_error: float, val_error: float, target_error: float, tolerance: float) -> str:
    """The variance gap has the wrong sign. It should be positive when the model does worse on new examples."""
    return verdict(train_error - target_error > tolerance, train_error - val_error > tolerance)


@diagnose.mistake
@also_by_hand
def gaps_reversed(train_error: float, val_error: float, target_error: float, tolerance: float) -> str:
    """Both subtractions are the wrong way round. These are errors, not accuracies: higher is worse."""
    return verdict(target_error - train_error > tolerance, train_error - val_error > tolerance)


@diagnose.mistake
@also_by_hand
def tolerance_ignored(train_error: float, val_error: float, target_error: float, tolerance: float) -> str:
    """Any gap above zero is counted as large. Small gaps arise by chance: what must a gap exceed?"""
    return diagnose(train_error, val_error, target_error, 0)


@diagnose.bug
def bias_tolerance_ignored(train_error: float, val_error: float, target_error: float, tolerance: float) -> str:
    """Any training error above the target is called bias. The tolerance applies to both gaps."""
    return verdict(train_error > target_error, val_error - train_error > tolerance)


@diagnose.mistake
@also_by_hand
def validation_alone(train_error: float, val_error: float, target_error: float, tolerance: float) -> str:
    """The validation error itself is compared with the tolerance. The tolerance is for gaps, not for errors."""
    return verdict(train_error - target_error > tolerance, val_error > tolerance)


@diagnose.bug
def fixed_tolerance(train_error: float, val_error: float, target_error: float, tolerance: float) -> str:
    """The tolerance is always 0.05, as in the examples. Use the argument `tolerance`."""
    return diagnose(train_error, val_error, target_error, 0.05)


@diagnose.bug
def gaps_rounded(train_error: float, val_error: float, target_error: float, tolerance: float) -> str:
    """A gap just above the tolerance is not counted as large. Compare the gaps as they are, with no rounding."""
    return verdict(round(train_error - target_error, 6) > tolerance, round(val_error - train_error, 6) > tolerance)


@diagnose.mistake
def tie_is_large(train_error: float, val_error: float, target_error: float, tolerance: float) -> str:
    """A gap that equals the tolerance is counted as large. Read again when a gap is large."""
    return verdict(train_error - target_error >= tolerance, val_error - train_error >= tolerance)


@diagnose.mistake
def bias_tie_is_large(train_error: float, val_error: float, target_error: float, tolerance: float) -> str:
    """A bias gap that equals the tolerance is counted as large. Check that comparison."""
    return verdict(train_error - target_error >= tolerance, val_error - train_error > tolerance)


@diagnose.mistake
def variance_tie_is_large(train_error: float, val_error: float, target_error: float, tolerance: float) -> str:
    """A variance gap that equals the tolerance is counted as large. Check that comparison."""
    return verdict(train_error - target_error > tolerance, val_error - train_error >= tolerance)


@diagnose.bug
def tie_falls_through(train_error: float, val_error: float, target_error: float, tolerance: float) -> str:
    """A gap that equals the tolerance passes neither your `>` nor your `<`, so the other gap is never reported.
    What is the opposite of `>`?"""
    tied = tolerance in (train_error - target_error, val_error - train_error)
    return "neither" if tied else diagnose(train_error, val_error, target_error, tolerance)


@by_hand(by_entry=True)
def curves() -> list[str]:
    return ["both", "neither", "bias"]


curves.mistake_table(
    target_ignored=(["both", "bias", "bias"],
        "B's errors are high, but so is its dashed line. From where is the bias gap measured?"),
    never_both=(["variance", "neither", "bias"],
        "In A the two curves are far apart, as you saw. Now compare its training curve with the dashed line."),
    second_gap_missed=(["bias", "neither", "bias"],
        "In A the training curve is far above the target, as you saw. Now look at the gap between the two curves."),
    only_between_curves=(["variance", "neither", "neither"],
        "You looked only at the gap between the curves. Two curves can meet and still be far above the dashed line."),
    meeting_is_enough=(["both", "neither", "neither"],
        "C's curves have met, which rules out one fault. At what height have they met, beside the target?"),
    one_of_each=(["variance", "bias", "bias"],
        "Judge each training curve against its own dashed line, not by its height, and check both gaps in every "
        "panel."),
    swapped=(["both", "neither", "variance"],
        "You found C's large gap, but gave it the other name. Does C fit its own training examples well?"),
)  # fmt: skip


@curves.mistake
def read_at_the_left() -> list[str]:
    """These are the diagnoses at the left of each panel, with very few examples. Read the curves at n = 1000."""
    return ["variance", "variance", "both"]


@choice
def ten_times() -> str:
    return "d"


ten_times.mistake_table(
    error_shrinks_with_n=("a",
        "Error does not fall in proportion to the data. Can a model be expected to do better on new examples than on "
        "its own?"),
    data_cures_bias=("b",
        "The validation error comes down to meet the training error, not the target. Which way does the training error "
        "move as n grows?"),
    data_halves_bias=("c", "More data narrows the gap between the two errors. How much of that gap is left here?"),
    data_overfits=("e", "More examples are harder to memorise, not easier. Which way does a validation curve run?"),
)  # fmt: skip


@choice
def best_of_many() -> str:
    return "a"


best_of_many.mistake_table(
    choosing_is_free=("b",
        "That holds for one variant named in advance. But each of the 500 errors is a noisy measurement, and you kept "
        "the lowest."),
    winner_improves=("c",
        "It won on those 200 examples, by merit and by luck. Which of the two carries over to fresh examples?"),
    trusts_training_error=("d",
        "The model was fitted to its training examples, so that error flatters it, however many there are."),
)  # fmt: skip


def unmixed(train_error: float, val_error: float, unseen: float) -> float:
    """The error on new photographs, if only this share of the validation rows show one."""
    return (val_error - (1 - unseen) * train_error) / unseen


@by_hand(decimals=2, on=(0.03, 0.04, 3, 0.2))
def fresh_error(train_error: float, val_error: float, copies: int, aside: float) -> float:
    return unmixed(train_error, val_error, aside ** (copies - 1))


fresh_error.mistake_table(
    validation_trusted=(lambda val_error: val_error,
        "This is the validation error. Take one validation row: where can the other copies of its photograph be?"),
    one_other_copy=(lambda train_error, val_error, aside: unmixed(train_error, val_error, aside),
        "You allowed for one other copy of each photograph. How many must be set aside before it is really new?"),
    row_itself_counted=(lambda train_error, val_error, copies, aside: unmixed(train_error, val_error, aside**copies),
        "An error cannot exceed 1. You need a share of the validation rows, and such a row is known to be set aside "
        "already."),
    one_in_three=(lambda train_error, val_error, copies: unmixed(train_error, val_error, 1 / copies),
        "You took one validation row in three to be new. Each copy is set aside by its own random draw: find the "
        "chance that a row is new."),
    seen_are_perfect=(lambda val_error, copies, aside: unmixed(0, val_error, aside ** (copies - 1)),
        "You put every validation mistake down to new photographs. The classifier errs on familiar ones too."),
    gap_alone=(lambda fresh_error, train_error: fresh_error - train_error,
        "This is the true variance gap. The question asks for the error itself."),
    tripled=(lambda val_error, copies: val_error * copies,
        "Copies do not just divide the error by three. The validation rows are of two kinds: what share has each?"),
    per_cent=(lambda fresh_error: 100 * fresh_error, "This is a percentage. Errors are fractions here."),
)  # fmt: skip
