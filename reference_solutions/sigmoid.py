"""The sigmoid: from a score to a probability."""

import math

import numpy as np

from mlbank.exercise import Cases, Rng, Vector, by_hand, choice, question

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


@by_hand(on=(np.array([0.0, -1, 3]),), decimals=3)
def heights(z: Vector) -> Vector:
    return sigmoid(z)


@sigmoid.mistake
@heights.mistake
def mirrored(z: Vector) -> Vector:
    """This is g(−z): it falls as the score rises. Check the sign in the exponent."""
    return sigmoid(-z)


@sigmoid.mistake
@heights.mistake
def minus_in_denominator(z: Vector) -> Vector:
    """The denominator subtracts the exponential, so the result leaves the range from 0 to 1."""
    return 1 / (1 - np.exp(-z))


@sigmoid.mistake
@heights.mistake
def no_brackets(z: Vector) -> Vector:
    """These values exceed 1. Either nothing is divided, or `1 / 1 + a` lacks the brackets round its denominator."""
    return 1 + np.exp(-z)


@sigmoid.mistake
@heights.mistake
def odds(z: Vector) -> Vector:
    """These are the odds, not the probabilities. Is the 1 missing from the denominator?"""
    return np.exp(z)


@sigmoid.mistake
@heights.mistake
def sign_lost(z: Vector) -> Vector:
    """A negative score is treated as if it were positive. What is −z when z is negative?"""
    return sigmoid(abs(z))


@sigmoid.mistake
@heights.mistake
def base_ten(z: Vector) -> Vector:
    """You raise 10 to the power. The base is e: `np.exp`, or the eˣ key on a calculator."""
    return 1 / (1 + np.power(10.0, -z))


@heights.mistake
def zero_power(z: Vector) -> Vector:
    """Look again at g(0). What is e to the power 0?"""
    return np.where(z == 0, 1, sigmoid(z))


@heights.mistake
def through_the_origin(z: Vector) -> Vector:
    """The sigmoid does not pass through the origin. Put z = 0 into the formula."""
    return np.where(z == 0, 0, sigmoid(z))


@heights.mistake
def slopes_given(z: Vector) -> Vector:
    """These are the slopes g′. The question asks for the heights of the curve."""
    return sigmoid_derivative(z)


@sigmoid.mistake
def overflow(z: Vector) -> Vector:
    """Right on paper, but a huge score gives `inf / inf`, which is NaN. Keep the exponential out of the numerator."""
    return np.exp(z) / (1 + np.exp(z))


@sigmoid.mistake
def overflow_below(z: Vector) -> Vector:
    """A very negative score gives `inf / inf`, which is NaN. Keep the exponential out of the numerator."""
    return 1 - np.exp(-z) / (1 + np.exp(-z))


@sigmoid.mistake
def math_exp(z: Vector) -> float:
    """An array went to something that takes one number, such as `math.exp` or `float`. Use `np.exp`."""
    return 1 / (1 + math.exp(-z))


@sigmoid.mistake
def math_overflow(z: Vector) -> list[float]:
    """`math.exp` raises OverflowError on a huge argument. Use `np.exp`, or keep the exponent from being positive."""
    return [1 / (1 + math.exp(-t)) for t in np.ravel(z)]


@sigmoid.mistake
def power_overflow(z: Vector) -> Vector:
    """On a single huge number, `**` raises OverflowError. `np.exp` only warns, and carries on."""
    return 1 / (1 + np.e**-z)


@sigmoid.mistake
def math_for_a_number(z: Vector) -> Vector | float:
    """Arrays work, but on a single huge number `math.exp` raises OverflowError. `np.exp` takes numbers too."""
    return sigmoid(z) if np.ndim(z) else math_exp(z)


@sigmoid.mistake
def nan_replaced(z: Vector) -> Vector:
    """A huge score gives 0. Replacing NaN by 0 hides the overflow: use a form in which `inf / inf` never arises."""
    return np.nan_to_num(overflow(z))


@sigmoid.mistake
def clipped_too_soon(z: Vector) -> Vector:
    """The scores are clipped while the curve is still rising, which changes the result. Overflow starts far later."""
    return sigmoid(np.clip(z, -5, 5))


@sigmoid.mistake
def arrays_only(z: Vector) -> Vector:
    """Arrays work, but a single number does not: you cannot loop over one. NumPy's functions take both."""
    return np.array([sigmoid(t) for t in z])


@sigmoid.mistake
def needs_a_length(z: Vector) -> Vector:
    """Arrays work, but a single number does not: it has no length. NumPy's functions take both, with no loop."""
    return np.array([sigmoid(z[i]) for i in range(len(z))])


@sigmoid.mistake
def thresholded(z: Vector) -> Vector:
    """These are decisions, 0 or 1. The sigmoid gives the probability, before any threshold."""
    return np.asarray(z >= 0)


@sigmoid.mistake
def tanh(z: Vector) -> Vector:
    """This is tanh, an S-shaped curve from −1 to 1. A probability runs from 0 to 1."""
    return np.tanh(z)


@question(inputs=mild_and_huge_scores, examples=EXAMPLES, uses=[sigmoid])
def sigmoid_derivative(z: Vector) -> Vector:
    return sigmoid(z) * (1 - sigmoid(z))


@sigmoid_derivative.alternative
def by_symmetry(z: Vector) -> list[float]:
    return [e / (1 + e) ** 2 for e in (math.exp(-abs(t)) for t in np.ravel(z))]


@sigmoid_derivative.alternative
def by_cosh(z: Vector) -> Vector:
    return 1 / (2 + 2 * np.cosh(np.reshape(z, (-1, 1))))


@by_hand(on=(np.array([0, math.log(9)]),), decimals=3)
def slopes(z: Vector) -> Vector:
    return sigmoid_derivative(z)


@sigmoid_derivative.mistake
def score_for_probability(z: Vector) -> Vector:
    """This is z(1 − z). The argument is a score, and the formula needs the probability g(z)."""
    return z * (1 - z)


@sigmoid_derivative.mistake
@slopes.mistake
def height_for_slope(z: Vector) -> Vector:
    """This is the height g(z), not the slope. A factor is missing."""
    return sigmoid(z)


@sigmoid_derivative.mistake
@slopes.mistake
def second_factor_only(z: Vector) -> Vector:
    """This is 1 − g(z) alone. The slope is a product of two factors: check that both are there, and your brackets."""
    return 1 - sigmoid(z)


@sigmoid_derivative.mistake
@slopes.mistake
def plus(z: Vector) -> Vector:
    """The second factor adds g(z) to 1. The slope must fade to 0 as the probability nears 1."""
    return sigmoid(z) * (1 + sigmoid(z))


@sigmoid_derivative.mistake
@slopes.mistake
def squared(z: Vector) -> Vector:
    """This is g(z)². The two factors differ: one is the probability of yes, the other of no."""
    return sigmoid(z) ** 2


@sigmoid_derivative.mistake
@slopes.mistake
def sigmoid_twice(z: Vector) -> Vector:
    """The sigmoid is applied to something that is already a probability. Which numbers are z, and which are g(z)?"""
    return sigmoid_derivative(sigmoid(z))


@slopes.mistake
def slopes_score_for_probability(z: Vector) -> list[float]:
    """For the first slope you used z(1 − z). There, 0 is the score: find its probability first."""
    return [0, 0.09]


@slopes.mistake
def probability_for_score(z: Vector) -> Vector:
    """For the second slope you took 0.9 as the score z. It is already the probability g(z)."""
    return sigmoid_derivative(np.array([0, 0.9]))


@slopes.mistake
def height_at_zero(z: Vector) -> list[float]:
    """Your first number is the height g(0). Turn it into a slope as you did for the second."""
    return [0.5, 0.09]


@sigmoid_derivative.mistake
def sigmoid_derivative_overflow(z: Vector) -> Vector:
    """Right on paper, but a very negative score gives `inf / inf`, which is NaN. Which form needs only g(z)?"""
    return np.exp(-z) / (1 + np.exp(-z)) ** 2


@sigmoid_derivative.mistake
def overflow_above(z: Vector) -> Vector:
    """Right on paper, but a huge score gives `inf / inf`, which is NaN. Which form needs only g(z)?"""
    return np.exp(z) / (1 + np.exp(z)) ** 2


@sigmoid_derivative.mistake
def sigmoid_derivative_power_overflow(z: Vector) -> Vector:
    """On a single huge number, `**` raises OverflowError. `np.exp` only warns, and carries on."""
    return power_overflow(z) * (1 - power_overflow(z))


@sigmoid_derivative.mistake
def bracket_inside(z: Vector) -> Vector:
    """The second factor is g(1 − z). The subtraction belongs outside the sigmoid."""
    return sigmoid(z) * sigmoid(1 - z)


@sigmoid_derivative.mistake
def second_factor_raw(z: Vector) -> Vector:
    """The second factor uses the score z. Both factors are made from the probability g(z)."""
    return sigmoid(z) * (1 - z)


@sigmoid_derivative.mistake
def brackets_lost(z: Vector) -> Vector:
    """Your slope is 0 everywhere. `g * 1 - g` multiplies before it subtracts: check your brackets."""
    return sigmoid(z) * 1 - sigmoid(z)


@sigmoid_derivative.mistake
def inner_product(z: Vector) -> float:
    """The slopes are added into one number, as `np.dot` does. Multiply entry by entry."""
    return np.dot(sigmoid(z), 1 - sigmoid(z))


@sigmoid_derivative.mistake
def sigmoid_derivative_math_exp(z: Vector) -> float:
    """An array went to something that takes one number, such as `math.exp` or `float`. Use `np.exp`."""
    return math_exp(z) * (1 - math_exp(z))


@by_hand(on=(0.99,), decimals=2)
def needed_score(p: float) -> float:
    return math.log(p / (1 - p))


@needed_score.mistake
def forwards(p: float) -> float:
    """This is g(0.99). But 0.99 is the probability, and you need the way back to the score."""
    return 1 / (1 + math.exp(-p))


@needed_score.mistake
def needed_score_odds(p: float) -> float:
    """These are the odds. One step is left between the odds and the score."""
    return p / (1 - p)


@needed_score.mistake
def log10(p: float) -> float:
    """You used the logarithm to base 10. The sigmoid is built on e, so use ln."""
    return math.log10(p / (1 - p))


@needed_score.mistake
def odds_against(p: float) -> float:
    """The sign is reversed, as if the odds were upside down. Should a nearly certain yes have a negative score?"""
    return math.log((1 - p) / p)


@needed_score.mistake
def log_probability(p: float) -> float:
    """This is the logarithm of the probability. The score is the logarithm of the odds."""
    return math.log(p)


@choice
def gives_nan() -> str:
    return "b"


@gives_nan.mistake
def harmless_underflow() -> str:
    """At z = +1000 this exponential is tiny, not huge, and becomes 0. What is left of the formula?"""
    return "a"


@gives_nan.mistake
def harmless_overflow() -> str:
    """This exponential does become `inf`, but follow it through. What is 1 divided by `inf`?"""
    return "c"


@gives_nan.mistake
def floats_are_exact() -> str:
    """A computer works one step at a time. Replace each exponential by `inf` or 0, and finish each formula."""
    return "d"


@choice
def other_class() -> set[str]:
    return {"b", "d"}


@other_class.mistake
def one_minus_score() -> set[str]:
    """It is probabilities that add up to 1, not scores. Try z = 2: do g(2) and g(1 − 2) add up to 1?"""
    return other_class() | {"a"}


@other_class.mistake
def complement_missed() -> set[str]:
    """One is missing. The label is either 0 or 1, so what do the two probabilities add up to?"""
    return other_class() - {"b"}


@other_class.mistake
def negated() -> set[str]:
    """One of your choices is below zero for every z, so it cannot be a probability."""
    return other_class() | {"c"}


@other_class.mistake
def symmetry_missed() -> set[str]:
    """One is missing. Swapping the classes turns the odds upside down. What does that do to the log-odds?"""
    return other_class() - {"d"}


@other_class.mistake
def flipped_twice() -> set[str]:
    """Try 1 − g(−z) at a large positive z, where y = 0 should be very unlikely."""
    return other_class() | {"e"}


@choice
def gains_most() -> str:
    return "c"


@gains_most.mistake
def most_room() -> str:
    """Ana has the most room to rise, but how steep is the curve where she is? Work out g′ for each of the three."""
    return "a"


@gains_most.mistake
def highest() -> str:
    """The highest point of the three need not be the steepest. Work out g′ for each."""
    return "b"


@gains_most.mistake
def linear() -> str:
    """The scores rise by the same amount, but the curve is not a straight line. Work out g′ for each."""
    return "d"
