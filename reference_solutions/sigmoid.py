"""The sigmoid: from a score to a probability."""

import math

import numpy as np

from mlbank.exercise import Cases, Rng, Vector, by_hand, choice, question

THREE_SCORES = np.array([0.0, -1, 3])

EXAMPLES = [(np.array([-4.0, 0.5, 5]),), (0.25,), (np.array([-900.0, 900]),), (-900.0,)]


def mild_and_huge_scores(rng: Rng) -> Cases:
    for n in [3, 8, 1]:
        yield (rng.uniform(0.3, 6, size=n) * np.resize([-1, 1], n),)
    yield (rng.uniform(0.6, 3),)
    yield (-float(rng.integers(2, 6)),)
    yield (np.array([0.0, 1, -2, rng.integers(3, 8)]),)
    yield (np.array([-12, -8, 0, 8, 12]) + rng.uniform(-0.5, 0.5, size=5),)
    # Each end overflows a different formula, and the mild score between them must survive too.
    yield (np.array([-1000, rng.uniform(-2, 2), 1000]),)
    yield (np.array([rng.uniform(750, 1000), -40, 40, -rng.uniform(750, 1000)]),)
    yield (-rng.uniform(750, 1000),)  # on a plain float, Python raises where NumPy only warns


@question(inputs=mild_and_huge_scores, examples=EXAMPLES)
def sigmoid(z: Vector) -> Vector:
    with np.errstate(over="ignore"):
        return 1 / (1 + np.exp(-z))


@sigmoid.alternative
def by_tanh(z: Vector) -> Vector:
    return (1 + np.tanh(z / 2)) / 2


@sigmoid.alternative
def clipped_first(z: Vector) -> Vector:
    return 1 / (1 + np.e ** -np.clip(z, -30.0, 30.0))


@sigmoid.alternative
def through_the_logarithm(z: Vector) -> Vector:
    return np.exp(-np.logaddexp(0, -z))


@sigmoid.alternative
def by_cases(z: Vector) -> list[float]:
    return [1 / (1 + math.exp(-t)) if t >= 0 else math.exp(t) / (1 + math.exp(t)) for t in np.ravel(z)]


heights = sigmoid.by_hand(on=(THREE_SCORES,), decimals=3, by_entry=True)


heights.mistake_table(
    zero_power=(lambda sigmoid, z: np.where(z == 0, 1, sigmoid), "Look again at g(0). What is e to the power 0?"),
    through_the_origin=(lambda sigmoid, z: np.where(z == 0, 0, sigmoid),
        "The sigmoid does not pass through the origin. Put z = 0 into the formula."),
)  # fmt: skip


@heights.mistake
def slopes_given(z: Vector) -> Vector:
    """These are the slopes g′. The question asks for the heights of the curve."""
    return sigmoid_derivative(z)


@sigmoid.bug
def overflow(z: Vector) -> Vector:
    """Right on paper, but a huge score gives `inf / inf`, which is NaN. Keep the exponential out of the numerator."""
    return np.exp(z) / (1 + np.exp(z))


@sigmoid.bug
def math_exp(z: Vector) -> float:
    """An array went to something that takes one number, such as `math.exp` or `float`. Use `np.exp`."""
    return 1 / (1 + math.exp(-z))


@sigmoid.bug
def power_overflow(z: Vector) -> Vector:
    """On a single huge number, `**` raises OverflowError. `np.exp` only warns, and carries on."""
    return 1 / (1 + np.e**-z)


sigmoid.mistake_table(
    mirrored=(lambda z: sigmoid(-z), "This is g(−z): it falls as the score rises. Check the sign in the exponent."),
    minus_in_denominator=(lambda z: 1 / (1 - np.exp(-z)),
        "The denominator subtracts the exponential, so the result leaves the range from 0 to 1."),
    no_brackets=(lambda z: 1 + np.exp(-z),
        "These values exceed 1. Either nothing is divided, or `1 / 1 + a` lacks the brackets round its denominator."),
    odds=(lambda z: np.exp(z), "These are the odds, not the probabilities. Is the 1 missing from the denominator?"),
    sign_lost=(lambda z: sigmoid(abs(z)),
        "A negative score is treated as if it were positive. What is −z when z is negative?"),
    base_ten=(lambda z: 1 / (1 + np.power(10.0, -z)),
        "You raise 10 to the power. The base is e: `np.exp`, or the eˣ key on a calculator."),
    clipped_too_soon=(lambda z: sigmoid(np.clip(z, -5, 5)),
        "The scores are clipped while the curve is still rising, which changes the result. Overflow starts far later."),
    thresholded=(lambda z: np.asarray(z >= 0),
        "These are decisions, 0 or 1. The sigmoid gives the probability, before any threshold."),
)  # fmt: skip

sigmoid.bug_table(
    overflow_below=(lambda z: 1 - np.exp(-z) / (1 + np.exp(-z)),
        "A very negative score gives `inf / inf`, which is NaN. Keep the exponential out of the numerator."),
    math_overflow=(lambda z: [1 / (1 + math.exp(-t)) for t in np.ravel(z)],
        "`math.exp` raises OverflowError on a huge argument. Use `np.exp`, or keep the exponent from being positive."),
    math_for_a_number=(lambda sigmoid, z: sigmoid if np.ndim(z) else math_exp(z),
        "Arrays work, but on a single huge number `math.exp` raises OverflowError. `np.exp` takes numbers too."),
    nan_replaced=(lambda z: np.nan_to_num(overflow(z)),
        "A huge score gives 0. Replacing NaN by 0 hides the overflow: use a form in which `inf / inf` never arises."),
    arrays_only=(lambda z: np.array([sigmoid(t) for t in z]),
        "Arrays work, but a single number does not: you cannot loop over one. NumPy's functions take both."),
    needs_a_length=(lambda z: np.array([sigmoid(z[i]) for i in range(len(z))]),
        "Arrays work, but a single number does not: it has no length. NumPy's functions take both, with no loop."),
    tanh=(lambda z: np.tanh(z), "This is tanh, an S-shaped curve from −1 to 1. A probability runs from 0 to 1."),
)  # fmt: skip


@question(inputs=mild_and_huge_scores, examples=EXAMPLES, uses=[sigmoid])
def sigmoid_derivative(z: Vector) -> Vector:
    return sigmoid(z) * (1 - sigmoid(z))


@sigmoid_derivative.alternative
def by_symmetry(z: Vector) -> list[float]:
    return [e / (1 + e) ** 2 for e in (math.exp(-abs(t)) for t in np.ravel(z))]


@sigmoid_derivative.alternative
def by_cosh(z: Vector) -> Vector:
    return 1 / (2 + 2 * np.cosh(np.reshape(z, (-1, 1))))


@by_hand(on=(np.array([0, math.log(9)]),), decimals=3, uses=[sigmoid, heights], by_entry=True, works=sigmoid_derivative)
def slopes(z: Vector) -> Vector:
    g = np.array([heights(THREE_SCORES)[0], sigmoid(z[1])])
    return g * (1 - g)


slopes.mistake_table(
    score_for_probability=([0, 0.09],
        "For the first slope you used z(1 − z). There, 0 is the score: find its probability first."),
    probability_for_score=(lambda: sigmoid_derivative(np.array([0, 0.9])),
        "For the second slope you took 0.9 as the score z. It is already the probability g(z)."),
    height_at_zero=([0.5, 0.09],
        "Your first number is the height g(0). Turn it into a slope as you did for the second."),
)  # fmt: skip


sigmoid_derivative.mistake_table(
    height_for_slope=(lambda sigmoid: sigmoid, "This is the height g(z), not the slope. A factor is missing."),
    second_factor_only=(lambda sigmoid: 1 - sigmoid,
        "This is 1 − g(z) alone. The slope is a product of two factors: check that both are there, and your brackets."),
    plus=(lambda sigmoid: sigmoid * (1 + sigmoid),
        "The second factor adds g(z) to 1. The slope must fade to 0 as the probability nears 1."),
    squared=(lambda sigmoid: sigmoid**2,
        "This is g(z)². The two factors differ: one is the probability of yes, the other of no."),
    sigmoid_twice=(lambda sigmoid: sigmoid_derivative(sigmoid),
        "The sigmoid is applied to something that is already a probability. Which numbers are z, and which are g(z)?"),
    bracket_inside=(lambda z: sigmoid(z) * sigmoid(1 - z),
        "The second factor is g(1 − z). The subtraction belongs outside the sigmoid."),
    second_factor_raw=(lambda sigmoid, z: sigmoid * (1 - z),
        "The second factor uses the score z. Both factors are made from the probability g(z)."),
)  # fmt: skip

sigmoid_derivative.bug_table(
    score_for_probability=(lambda z: z * (1 - z),
        "This is z(1 − z). The argument is a score, and the formula needs the probability g(z)."),
    overflow=(lambda z: np.exp(-z) / (1 + np.exp(-z)) ** 2,
        "Right on paper, but a very negative score gives `inf / inf`, which is NaN. Which form needs only g(z)?"),
    overflow_above=(lambda z: np.exp(z) / (1 + np.exp(z)) ** 2,
        "Right on paper, but a huge score gives `inf / inf`, which is NaN. Which form needs only g(z)?"),
    power_overflow=(lambda z: power_overflow(z) * (1 - power_overflow(z)),
        "On a single huge number, `**` raises OverflowError. `np.exp` only warns, and carries on."),
    brackets_lost=(lambda sigmoid: sigmoid * 1 - sigmoid,
        "Your slope is 0 everywhere. `g * 1 - g` multiplies before it subtracts: check your brackets."),
    inner_product=(lambda sigmoid: np.dot(sigmoid, 1 - sigmoid),
        "The slopes are added into one number, as `np.dot` does. Multiply entry by entry."),
    math_exp=(lambda z: math_exp(z) * (1 - math_exp(z)),
        "An array went to something that takes one number, such as `math.exp` or `float`. Use `np.exp`."),
)  # fmt: skip


@by_hand(on=(0.99,), decimals=2)
def needed_score(p: float) -> float:
    return math.log(p / (1 - p))


needed_score.mistake_table(
    forwards=(lambda p: 1 / (1 + math.exp(-p)),
        "This is g(0.99). But 0.99 is the probability, and you need the way back to the score."),
    odds=(lambda p: p / (1 - p), "These are the odds. One step is left between the odds and the score."),
    log10=(lambda p: math.log10(p / (1 - p)),
        "You used the logarithm to base 10. The sigmoid is built on e, so use ln."),
    odds_against=(lambda p: math.log((1 - p) / p),
        "The sign is reversed, as if the odds were upside down. Should a nearly certain yes have a negative score?"),
    log_probability=(lambda p: math.log(p),
        "This is the logarithm of the probability. The score is the logarithm of the odds."),
)  # fmt: skip


@choice
def gives_nan() -> str:
    return "b"


gives_nan.mistake_table(
    harmless_underflow=("a",
        "At z = +1000 this exponential is tiny, not huge, and becomes 0. What is left of the formula?"),
    harmless_overflow=("c", "This exponential does become `inf`, but follow it through. What is 1 divided by `inf`?"),
    floats_are_exact=("d",
        "A computer works one step at a time. Replace each exponential by `inf` or 0, and finish each formula."),
)  # fmt: skip


@choice
def other_class() -> set[str]:
    return {"b", "d"}


other_class.mistake_table(
    one_minus_score=(lambda other_class: other_class | {"a"},
        "It is probabilities that add up to 1, not scores. Try z = 2: do g(2) and g(1 − 2) add up to 1?"),
    complement_missed=(lambda other_class: other_class - {"b"},
        "One is missing. The label is either 0 or 1, so what do the two probabilities add up to?"),
    negated=(lambda other_class: other_class | {"c"},
        "One of your choices is below zero for every z, so it cannot be a probability."),
    symmetry_missed=(lambda other_class: other_class - {"d"},
        "One is missing. Swapping the classes turns the odds upside down. What does that do to the log-odds?"),
    flipped_twice=(lambda other_class: other_class | {"e"},
        "Try 1 − g(−z) at a large positive z, where y = 0 should be very unlikely."),
)  # fmt: skip


@choice
def gains_most() -> str:
    return "c"


gains_most.mistake_table(
    most_room=("a",
        "That probability has the most room to rise, but how steep is the curve there? Work out g′ for all three."),
    highest=("b", "The highest point of the three need not be the steepest. Work out g′ for each."),
    linear=("d", "The scores rise by the same amount, but the curve is not a straight line. Work out g′ for each."),
)  # fmt: skip


def arrays_of_scores(rng: Rng) -> Cases:
    yield from (case for case in mild_and_huge_scores(rng) if np.ndim(case[0]))
    yield (-rng.uniform([15, 100, 710], [20, 700, 745]),)
    # Wherever a formula is switched for a rough one too soon, one of these shows it.
    yield (np.arange(-15.0, 15) + rng.uniform(0.1, 0.9),)


@question(inputs=arrays_of_scores, examples=[EXAMPLES[0], EXAMPLES[2]], uses=[sigmoid])
def log_sigmoid(z: Vector) -> Vector:
    return np.minimum(z, 0) + np.log(sigmoid(abs(z)))


@log_sigmoid.alternative
def by_logaddexp(z: Vector) -> Vector:
    return -np.logaddexp(0, -z)


@log_sigmoid.alternative
def straight_in_the_tail(z: Vector) -> Vector:
    with np.errstate(all="ignore"):
        return np.where(z < -30, z, np.log(1 / (1 + np.exp(-z))))


@log_sigmoid.alternative
def one_form_for_each_sign(z: Vector) -> Vector:
    for i in range(len(z)):
        z[i] = -math.log(1 + math.exp(-z[i])) if z[i] >= 0 else z[i] - math.log(1 + math.exp(z[i]))
    return z


log_sigmoid.mistake_table(
    lost_below=(lambda z: np.log(sigmoid(z)),
        "A very negative score still gives `-inf`. Rewrite the formula for such scores, so that no step overflows."),
    lost_above=(lambda z: z - np.log(1 + np.exp(z)),
        "Very negative scores work now, but a huge positive one gives `-inf`. Must one form serve every score?"),
    constant_added=(lambda z: np.log(sigmoid(z) + 1e-15),
        "Your values level off, as they do when a small constant is added to g. The true logarithm keeps falling."),
    clipped=(lambda z: log_sigmoid(np.maximum(z, -700)),
        "Your values level off, as they do when the score is clipped. The true logarithm keeps falling."),
    corner_only=(lambda z: np.minimum(z, 0),
        "This is right far from 0, but not near it. What is log g(0)?"),
    negated=(lambda log_sigmoid: -log_sigmoid, "The sign is reversed. Can the logarithm of a probability be positive?"),
    mirrored=(lambda z: log_sigmoid(-z), "Your values fall as the score rises. Check the sign of z in each form."),
    tail_lost=(lambda z: np.log(sigmoid(abs(z))),
        "A negative score gets the value of a positive one. A term went missing when you rewrote the formula."),
)  # fmt: skip
