"""Bias and variance: the three parts of the expected squared error, from repeated fits."""

import statistics
from itertools import combinations

import numpy as np

from mlbank.exercise import Cases, Matrix, Rng, Vector, by_hand, choice, question

SIMPLE = np.array([2.0, 2.4, 1.6, 2.0]), 3
COMPLEX = np.array([3.5, 2.1, 3.9, 2.5]), 3

EXAMPLES = [
    (np.array([[1.0, 4], [2, 8], [6, 9]]), np.array([5.0, 4]), 2.0),
    (np.array([[0.0, 1, 5], [3, 2, 1]]), np.array([1.0, 4, 0]), 0.5),
]


def large_and_repeated(rng: Rng) -> tuple[Matrix, Vector, float]:
    """The values are in the thousands, as prices are, and two fits that agree must both be counted."""
    rows = 100.0 * rng.choice(np.arange(-90, 91), size=(4, 2), replace=False)
    return rows[[0, 1, 2, 1]], rows[3], 100.0 * int(rng.integers(2, 9))


def noisy_fits(rng: Rng) -> Cases:
    for k, m in [(3, 2), (6, 4), (4, 4), (2, 5), (7, 1), (1, 3), (3, 3)]:
        yield rng.normal(size=m) + 2 * rng.normal(size=(k, m)), 2 * rng.normal(size=m), rng.uniform(1.3, 2.5)
    yield rng.normal(size=(5, 2)), rng.normal(size=2), 0.0
    yield large_and_repeated(rng)


def fits_and_truth(rng: Rng) -> Cases:
    return (case[:2] for case in noisy_fits(rng))


def fits(rng: Rng) -> Cases:
    return (case[:1] for case in noisy_fits(rng))


@question(inputs=fits_and_truth, examples=[case[:2] for case in EXAMPLES])
def bias_squared(predictions: Matrix, truth: Vector) -> Vector:
    return (predictions.mean(axis=0) - truth) ** 2


@bias_squared.alternative
def column_by_column(predictions: Matrix, truth: Vector) -> list[float]:
    return [(sum(column) / len(column) - f) ** 2 for column, f in zip(predictions.T, truth, strict=True)]


@bias_squared.alternative
def mean_miss_as_a_column(predictions: Matrix, truth: Vector) -> Matrix:
    return np.square((predictions - truth).T @ np.ones((len(predictions), 1)) / len(predictions))


bias_squared.mistake_table(
    not_squared=(lambda predictions, truth: predictions.mean(axis=0) - truth,
        "This is the bias itself, which can be negative. The error holds its square."),
    reversed_not_squared=(lambda predictions, truth: truth - predictions.mean(axis=0),
        "This is a plain difference, which can be negative. The error holds the square of the bias."),
    absolute=(lambda predictions, truth: abs(predictions.mean(axis=0) - truth),
        "This is the size of the bias. The error holds its square."),
    squared_first=(lambda predictions, truth: ((predictions - truth) ** 2).mean(axis=0),
        "You square each fit's miss and then average, which takes in the variance too. Bias is about the average fit: "
        "which step comes first?"),
    summed=(lambda predictions, truth: (predictions.sum(axis=0) - truth) ** 2,
        "The fits are added up but never divided by their number."),
    squares_subtracted=(lambda predictions, truth: predictions.mean(axis=0) ** 2 - truth**2,
        "You subtract two squares. Square the difference: check your brackets."),
    truth_squared=(lambda predictions, truth: predictions.mean(axis=0) - truth**2,
        "The square reaches only the truth. Check your brackets."),
    not_averaged=(lambda predictions, truth: (predictions - truth) ** 2,
        "Each fit has its own row in your result. Bias is about the average of the fits."),
    one_number=(lambda bias_squared: bias_squared.mean(),
        "The test inputs are averaged into one number. The question asks for one number for each column."),
)  # fmt: skip

bias_squared.bug_table(
    wrong_axis=(lambda predictions, truth: (predictions.mean(axis=1) - truth) ** 2,
        "You average along each row, over the test inputs. The fits to be averaged lie down each column: check "
        "`axis`."),
    misses_on_wrong_axis=(lambda predictions, truth: (predictions - truth).mean(axis=1) ** 2,
        "You average along each row, over the test inputs. The fits to be averaged lie down each column: check "
        "`axis`."),
    no_axis=(lambda predictions, truth: (predictions.mean() - truth) ** 2,
        "With no `axis`, the mean mixes every test input together. Each column needs its own average."),
    wrong_count=(lambda predictions, truth: (predictions.sum(axis=0) / len(truth) - truth) ** 2,
        "The sum over the fits is divided by the number of test inputs. Which entry of the shape counts the fits?"),
)  # fmt: skip


@question(inputs=fits, examples=[case[:1] for case in EXAMPLES])
def variance(predictions: Matrix) -> Vector:
    return ((predictions - predictions.mean(axis=0)) ** 2).mean(axis=0)


@variance.alternative
def by_numpy(predictions: Matrix) -> Vector:
    return np.var(predictions, axis=0)


@variance.alternative
def by_statistics(predictions: Matrix) -> list[float]:
    return [statistics.pvariance(column) for column in predictions.T.tolist()]


@variance.alternative
def by_moments(predictions: Matrix) -> Matrix:
    return (np.mean(predictions**2, axis=0) - np.mean(predictions, axis=0) ** 2)[:, None]


@variance.mistake
def variance_n_minus_one(predictions: Matrix) -> Vector:
    """You divide by k − 1, as for a sample variance. Here the variance is a plain mean over the k fits."""
    return variance_summed(predictions) / (len(predictions) - 1)


@variance.mistake
def variance_summed(predictions: Matrix) -> Vector:
    """The squared deviations are added up but never divided by the number of fits."""
    return ((predictions - predictions.mean(axis=0)) ** 2).sum(axis=0)


variance.mistake_table(
    standard_deviation=(lambda predictions: predictions.std(axis=0),
        "This is the standard deviation. The variance is in squared units, like the error."),
    outer_axis=(lambda predictions: ((predictions - predictions.mean(axis=0)) ** 2).mean(axis=1),
        "The deviations are right, but their squares are averaged along each row. Both means run over the fits."),
    absolute=(lambda predictions: abs(predictions - predictions.mean(axis=0)).mean(axis=0),
        "You average the sizes of the deviations. The variance averages their squares."),
    deviations_cancel=(lambda predictions: (predictions - predictions.mean(axis=0)).mean(axis=0) ** 2,
        "Your variance is always zero, because deviations from a mean cancel out. Square each one before you average."),
    not_centred=(lambda predictions: (predictions**2).mean(axis=0),
        "You square the predictions themselves. From what should each one be measured?"),
    one_number=(lambda variance: variance.mean(),
        "The test inputs are averaged into one number. The question asks for one number for each column."),
)  # fmt: skip

variance.bug_table(
    wrong_axis=(lambda predictions: predictions.var(axis=1),
        "This is how much each fit varies from one test input to the next. You need how much the fits differ at one "
        "test input: check `axis`."),
    no_axis=(lambda predictions: predictions.var(),
        "With no `axis`, every test input is mixed together. Each column has its own variance."),
    grand_mean=(lambda predictions: ((predictions - predictions.mean()) ** 2).mean(axis=0),
        "The deviations are measured from the mean of the whole array. Each column has its own mean."),
    wrong_count=(lambda predictions: variance_summed(predictions) / predictions.shape[1],
        "You divide by the number of test inputs. Which entry of the shape counts the fits?"),
)  # fmt: skip


@question(inputs=noisy_fits, examples=EXAMPLES, uses=[bias_squared, variance])
def expected_error(predictions: Matrix, truth: Vector, sigma: float) -> Vector:
    return bias_squared(predictions, truth) + variance(predictions) + sigma**2


@expected_error.alternative
def without_splitting(predictions: Matrix, truth: Vector, sigma: float) -> Vector:
    return np.mean((predictions - truth) ** 2, axis=0) + sigma * sigma


@expected_error.alternative
def on_two_noisy_labels(predictions: Matrix, truth: Vector, sigma: float) -> list[float]:
    return [
        statistics.fmean((h - f - noise) ** 2 for h in column for noise in (-sigma, sigma))
        for column, f in zip(predictions.T, truth, strict=True)
    ]


@expected_error.bug
def expected_error_bias_squared_twice(predictions: Matrix, truth: Vector, sigma: float) -> Vector:
    """`bias_squared` has squared the bias already, and you square it again."""
    return bias_squared(predictions, truth) ** 2 + variance(predictions) + sigma**2


@expected_error.mistake
def expected_error_bias_not_squared(predictions: Matrix, truth: Vector, sigma: float) -> Vector:
    """The bias enters unsquared, so it can even lower the error. All three parts are squares."""
    return predictions.mean(axis=0) - truth + variance(predictions) + sigma**2


@expected_error.bug
def expected_error_lists_joined(predictions: Matrix, truth: Vector, sigma: float) -> Vector:
    """`+` joins two lists end to end, and cannot add a number to a list. If your earlier functions return lists,
    turn them into arrays first."""
    return list(bias_squared(predictions, truth)) + list(variance(predictions)) + sigma**2  # type: ignore[operator]


expected_error.mistake_table(
    noise_forgotten=(lambda bias_squared, variance: bias_squared + variance,
        "The noise is missing. Even a perfect model misses a fresh label, because the label itself is off."),
    sigma_not_squared=(lambda bias_squared, variance, sigma: bias_squared + variance + sigma,
        "σ is added as it is. It is a standard deviation, and the other two parts are in squared units."),
    root_of_sigma=(lambda bias_squared, variance, sigma: bias_squared + variance + sigma**0.5,
        "You take the root of σ. It is a standard deviation already, and the error is in squared units."),
    variance_squared=(lambda bias_squared, variance, sigma: bias_squared + variance**2 + sigma**2,
        "The variance is a mean of squares already, and you square it again."),
    variance_forgotten=(lambda bias_squared, sigma: bias_squared + sigma**2,
        "This is the error of the average fit. A single fit also scatters about that average."),
    bias_forgotten=(lambda variance, sigma: variance + sigma**2,
        "The truth plays no part, so fits that agree on a wrong value look good. One part is missing."),
    spread_about_f=(lambda bias_squared, variance, sigma: 2 * bias_squared + variance + sigma**2,
        "The bias is counted twice. The mean squared distance from the truth holds it already; the variance is "
        "measured from the fits' own mean."),
    variance_twice=(lambda bias_squared, variance, sigma: bias_squared + 2 * variance + sigma**2,
        "The variance is counted twice. The mean squared distance from the truth holds it already; the bias² is about "
        "the average fit alone."),
    n_minus_one=(lambda bias_squared, predictions, sigma: bias_squared + variance_n_minus_one(predictions) + sigma**2,
        "The variance inside is divided by k − 1. The three parts add up exactly only with a plain mean."),
    one_number=(lambda expected_error: expected_error.mean(),
        "The test inputs are averaged into one number. The question asks for one number for each column."),
)  # fmt: skip


def row(h: Vector, bias2: float, spread: float, sigma: float | None) -> list[float]:
    """A by-hand answer. The two fixed models have no noise, and are asked for their mean too."""
    return [h.mean(), bias2, spread, bias2 + spread] if sigma is None else [bias2, spread, bias2 + spread + sigma**2]


@by_hand(decimals=2, on=SIMPLE, by_entry=True)
def simple_model(h: Vector, f: float) -> list[float]:
    return row(h, bias_squared(h, np.array(f)).item(), variance(h).item(), None)


@by_hand(decimals=2, on=COMPLEX, by_entry=True)
def complex_model(h: Vector, f: float) -> list[float]:
    return simple_model(h, f)


@by_hand(decimals=2, own="my_numbers", by_entry=True)
def my_parts(h: Vector, f: float, sigma: float) -> list[float]:
    return row(h, bias_squared(h, np.array(f)).item(), variance(h).item(), sigma)


@simple_model.mistake
@my_parts.mistake
def bias_not_squared(h: Vector, f: float, sigma: float | None = None) -> list[float]:
    """The bias is not squared. A miss below the truth must cost as much as a miss above it."""
    return row(h, h.mean() - f, h.var(), sigma)


@simple_model.mistake
@complex_model.mistake
@my_parts.mistake
def n_minus_one(h: Vector, f: float, sigma: float | None = None) -> list[float]:
    """You divided the variance by k − 1, as a calculator's sample variance does. Here it is a plain mean over the
    k fits."""
    return row(h, (h.mean() - f) ** 2, round(h.var(ddof=1), 2), sigma)


@simple_model.mistake
@complex_model.mistake
@my_parts.mistake
def standard_deviation(h: Vector, f: float, sigma: float | None = None) -> list[float]:
    """You gave the standard deviation. The variance is in squared units: take no root."""
    return row(h, (h.mean() - f) ** 2, h.std(), sigma)


@simple_model.mistake
@complex_model.mistake
@my_parts.mistake
def sample_deviation(h: Vector, f: float, sigma: float | None = None) -> list[float]:
    """You gave a calculator's sample standard deviation. The variance is the plain mean of the squared
    deviations: no k − 1, and no root."""
    return row(h, (h.mean() - f) ** 2, round(h.std(ddof=1), 2), sigma)


@simple_model.mistake
@my_parts.mistake
def spread_about_f(h: Vector, f: float, sigma: float | None = None) -> list[float]:
    """Your variance is measured from the truth, so it counts the bias again. About which value do the predictions
    scatter?"""
    return row(h, (h.mean() - f) ** 2, ((h - f) ** 2).mean(), sigma)


@simple_model.mistake
@complex_model.mistake
@my_parts.mistake
def squared_first(h: Vector, f: float, sigma: float | None = None) -> list[float]:
    """Your bias² averages each fit's squared miss, which takes in the variance too. Average the predictions
    first."""
    return row(h, ((h - f) ** 2).mean(), h.var(), sigma)


@simple_model.mistake
@complex_model.mistake
@my_parts.mistake
def summed(h: Vector, f: float, sigma: float | None = None) -> list[float]:
    """The squared deviations are added up but never divided by the number of fits."""
    return row(h, (h.mean() - f) ** 2, len(h) * h.var(), sigma)


@simple_model.mistake
@complex_model.mistake
@my_parts.mistake
def absolute_deviations(h: Vector, f: float, sigma: float | None = None) -> list[float]:
    """You averaged the sizes of the deviations. The variance averages their squares."""
    return row(h, (h.mean() - f) ** 2, abs(h - h.mean()).mean(), sigma)


@simple_model.mistake
@complex_model.mistake
@my_parts.mistake
def deviations_cancel(h: Vector, f: float, sigma: float | None = None) -> list[float]:
    """A variance of zero would mean that all the fits agree. Square each deviation before you add, or they
    cancel."""
    return row(h, (h.mean() - f) ** 2, 0, sigma)


@simple_model.mistake
@complex_model.mistake
def swapped(h: Vector, f: float, sigma: float | None = None) -> list[float]:
    """Bias² and variance have changed places. Which of the two compares the mean with the truth?"""
    return row(h, h.var(), (h.mean() - f) ** 2, sigma)


my_parts.mistake_table(
    noise_forgotten=(lambda h, f: my_parts(h, f, 0),
        "The noise is missing. Even a perfect model misses a fresh label, because the label itself is off."),
    sigma_not_squared=(lambda h, f, sigma: my_parts(h, f, sigma**0.5),
        "σ is added as it is. It is a standard deviation, and the other two parts are in squared units."),
    noise_alone=(lambda my_parts, sigma: [*my_parts[:2], sigma**2],
        "Your third number is the noise alone. The expected error gathers all three parts."),
    absolute_bias=(lambda h, f, sigma: row(h, abs(h.mean() - f), h.var(), sigma),
        "Your first number is the size of the bias. The error holds its square."),
)  # fmt: skip


@choice
def million_examples() -> str:
    return "c"


million_examples.mistake_table(
    data_cures_bias=("a",
        "Picture the best possible straight line through the wave. Does it come any closer to f with more examples?"),
    data_cures_noise=("b",
        "The noise in the training labels averages out. But σ² is the noise in the fresh test label, which no training "
        "can foresee."),
    data_cures_both=("d", "With so much data, every fit is nearly the same line. Is that line the same as f?"),
    data_cures_all=("e",
        "A line still cannot bend, and a fresh label is still noisy. Which part is about the luck of the training "
        "set?"),
)  # fmt: skip


@choice
def lazy_model() -> str:
    return "b"


lazy_model.mistake_table(
    variance_is_error=("a",
        "Variance is not distance from the truth. How far are this model's predictions from each other?"),
    bias_is_prejudice=("c",
        "Bias is the distance from the average prediction to the truth. What is this model's average prediction?"),
    variance_is_noise=("d",
        "σ² is a separate part, and belongs to the labels. Does any of that noise reach this model's predictions?"),
)  # fmt: skip


def committees(rng: Rng) -> Cases:
    for k, m, r in [(5, 2, 2), (4, 4, 3), (7, 1, 4), (6, 3, 1), (3, 5, 3), (2, 3, 1), (2, 2, 2), (8, 2, 3)]:
        yield rng.normal(size=m) + 2 * rng.normal(size=(k, m)), 2 * rng.normal(size=m), rng.uniform(1.3, 2.5), r
    yield rng.normal(size=(6, 2)), rng.normal(size=2), 0.0, 5
    yield *large_and_repeated(rng), 2


def with_share(predictions: Matrix, truth: Vector, sigma: float, share: float) -> Vector:
    """The expected error, if this share of one model's variance is left."""
    return bias_squared(predictions, truth) + share * variance(predictions) + sigma**2


@question(inputs=committees, examples=[(*EXAMPLES[0], 2), (*EXAMPLES[1], 2)], uses=[expected_error])
def committee_error(predictions: Matrix, truth: Vector, sigma: float, r: int) -> Vector:
    # Two different deviations have the mean product −variance / (k − 1), and there are r(r − 1) such terms.
    k = len(predictions)
    return with_share(predictions, truth, sigma, (r - r * (r - 1) / (k - 1)) / r**2)


@committee_error.alternative
def every_committee(predictions: Matrix, truth: Vector, sigma: float, r: int) -> list[float]:
    errors = []
    for column, f in zip(predictions.T, truth, strict=True):
        misses = [(sum(members) / r - f) ** 2 for members in combinations(column, r)]
        errors.append(sum(misses) / len(misses) + sigma**2)
    return errors


@committee_error.alternative
def from_the_sample_variance(predictions: Matrix, truth: Vector, sigma: float, r: int) -> Vector:
    predictions = predictions - truth
    return predictions.mean(axis=0) ** 2 + (1 / r - 1 / len(predictions)) * predictions.var(axis=0, ddof=1) + sigma**2


@committee_error.mistake
def noise_averaged(predictions: Matrix, truth: Vector, sigma: float, r: int) -> Vector:
    """Your noise term shrinks as the committee grows. How many fresh labels is the committee tested on?"""
    return committee_error(predictions, truth, sigma / r**0.5, r)


@committee_error.mistake
def all_averaged(predictions: Matrix, truth: Vector, sigma: float, r: int) -> Vector:
    """The whole error is divided by r. Which pieces of the miss are the same for every member?"""
    return expected_error(predictions, truth, sigma) / r


@committee_error.mistake
def first_members(predictions: Matrix, truth: Vector, sigma: float, r: int) -> Vector:
    """This is the error of one committee, the first r models. The expectation is over every possible committee."""
    return (predictions[:r].mean(axis=0) - truth) ** 2 + sigma**2


committee_error.mistake_table(
    independent=(lambda predictions, truth, sigma, r: with_share(predictions, truth, sigma, 1 / r),
        "This would be right if a model could be picked twice. With r = k there is only one committee: how much can "
        "its prediction vary?"),
    errors_averaged=(lambda expected_error: expected_error,
        "This is the mean of the members' errors. The committee averages their predictions first, and is then tested."),
    no_variance=(lambda predictions, truth, sigma: with_share(predictions, truth, sigma, 0),
        "This is the error of the mean of all k models. A smaller committee depends on who was picked."),
    straight_line=(lambda predictions, truth, sigma, r:
        with_share(predictions, truth, sigma, 1 - (r - 1) / (len(predictions) - 1)),
        "You are right at r = 1 and at r = k, but too high in between. When a mean of r terms is squared, what happens "
        "to its 1/r?"),
    pairs_miscounted=(lambda predictions, truth, sigma, r:
        with_share(predictions, truth, sigma, (1 - (r - 1) / (len(predictions) - 1) / 2) / r),
        "The cross terms have half their weight. How often does each pair appear when a sum is squared?"),
    partners_miscounted=(lambda predictions, truth, sigma, r:
        with_share(predictions, truth, sigma, (1 - (r - 1) / len(predictions)) / r),
        "Some variance is left at r = k. Once one member is picked, how many models can the next one be?"),
    short_at_one=(lambda predictions, truth, sigma, r:
        with_share(predictions, truth, sigma, 1 / r - 1 / len(predictions)),
        "At r = 1 you get less than the expected error of one model. Check what you divide by."),
    noise_forgotten=(lambda predictions, truth, r: committee_error(predictions, truth, 0, r),
        "The noise is missing. Even a perfect model misses a fresh label, because the label itself is off."),
)  # fmt: skip
