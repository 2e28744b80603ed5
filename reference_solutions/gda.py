"""Gaussian discriminant analysis: a Gaussian for each class, and the logistic posterior that follows."""

import numpy as np

from mlbank.exercise import Cases, Matrix, Rng, Vector, by_hand, choice, question

FIVE = np.array([[1.0], [4], [3], [6], [11]]), np.array([0.0, 1, 0, 1, 1])

SAMPLES = [
    (np.array([[0.0, 1], [2, 5], [4, 0], [5, 3], [9, 3]]), np.array([0.0, 0, 1, 1, 1])),
    (np.array([[2.0], [-1], [0], [4]]), np.array([1.0, 0, 0, 0])),
]
MODELS = [
    (0.2, np.array([1.0, 0]), np.array([2.0, 3]), np.array([[2.0, 1], [1, 3]])),
    (0.75, np.array([-1.0]), np.array([4.0]), np.array([[2.0]])),
]
QUERIES = [(np.array([[0.0, 1], [2, 2], [3, -1]]), *MODELS[0]), (np.array([[0.0], [2]]), *MODELS[1])]


def samples(rng: Rng) -> Cases:
    for n0, n1, d in [(5, 3, 2), (4, 9, 3), (2, 5, 1), (1, 3, 4), (6, 1, 2), (4, 4, 2)]:
        y = rng.permutation(np.repeat([0.0, 1], [n0, n1]))
        yield rng.normal(size=(len(y), d)) + rng.normal(size=d) + np.outer(y, rng.normal(1, 2, size=d)), y
    # The labels are sorted, each way round. A row occurs twice.
    X, y = rng.normal(size=(4, 2)).round(2)[[0, 0, 1, 2, 3]], np.array([1.0, 1, 1, 0, 0])
    yield X, y
    yield X, 1 - y


def models(rng: Rng) -> Cases:
    for d in (2, 3, 1, 5):
        A = rng.normal(size=(d, d))
        phi = 0.5 + rng.choice([-1, 1]) * rng.uniform(0.1, 0.45)
        yield float(phi), rng.normal(size=d), rng.normal(1, 1, size=d), A @ A.T + 0.5 * np.eye(d)
    # Class 1 is rare and the variances are small: 1e-6 added to φ or to Σ's diagonal shows, and 1e-8 does not.
    mu0, mu1 = rng.uniform(0.4, 0.6, size=(2, 2)).round(2) * [[-1], [1]]
    yield rng.integers(4, 9) / 100, mu0, mu1, (np.eye(2) * 4 + rng.integers(1, 4)) / 40


def queries(rng: Rng) -> Cases:
    *ordinary, narrow = models(rng)
    for n, (phi, mu0, mu1, Sigma) in zip((6, 3, 4, 1), ordinary, strict=True):
        yield rng.normal(0, 2, size=(n, len(mu0))), phi, mu0, mu1, Sigma
    yield np.array(narrow[1:3]), *narrow  # at the two means


def residuals(X: Matrix, y: Vector) -> Matrix:
    """Each row less the mean of its own class."""
    _, mu0, mu1 = class_estimates(X, y)
    return X - np.where(y[:, None] == 1, mu1, mu0)


def scatter(X: Matrix) -> Matrix:
    centred = X - X.mean(axis=0)
    return centred.T @ centred


@by_hand(on=FIVE, decimals=2, by_entry=True)
def estimates(X: Matrix, y: Vector) -> list[float]:
    x0, x1 = X[y == 0, 0], X[y == 1, 0]
    return [y.mean(), x0.mean(), x1.mean(), (len(x0) * x0.var() + len(x1) * x1.var()) / len(y)]


estimates.mistake_table(
    n_minus_one=([0.6, 2, 7, 7],
        "Your variance has the divisor of a sample variance. Which divisor makes the derivative of ℓ zero?"),
    overall_mean=([0.6, 2, 7, 11.6],
        "Your variance includes the gap between the classes. From which mean does ℓ measure each point?"),
    classes_count_equally=([0.6, 2, 7, 4.83],
        "Each class has an equal say in your variance, although one has more points. Count the terms of ℓ."),
    standard_deviation=([0.6, 2, 7, 2.37],
        "Your last entry is σ. The question asks for the variance."),
    other_class=([0.4, 2, 7, 5.6],
        "Your φ belongs to the other class."),
)  # fmt: skip


@question(inputs=samples, examples=SAMPLES)
def class_estimates(X: Matrix, y: Vector) -> tuple[float, Vector, Vector]:
    return y.mean(), X[y == 0].mean(axis=0), X[y == 1].mean(axis=0)


@class_estimates.alternative
def running_totals(X: Matrix, y: Vector) -> tuple[float, Vector, Vector]:
    totals, counts = np.zeros((2, X.shape[1])), [0, 0]
    for i in range(len(y)):
        totals[int(y[i])] += X[i]
        counts[int(y[i])] += 1
    return counts[1] / len(y), totals[0] / counts[0], totals[1] / counts[1]


@class_estimates.alternative
def labels_as_weights(X: Matrix, y: Vector) -> list[float | Vector]:
    return [y.sum() / len(y), (1 - y) @ X / (1 - y).sum(), y @ X / y.sum()]


class_estimates.mistake_table(
    other_class=(lambda class_estimates: (1 - class_estimates[0], *class_estimates[1:]),
        "Your φ belongs to the other class."),
    means_swapped=(lambda class_estimates: (class_estimates[0], class_estimates[2], class_estimates[1]),
        "The two means are in each other's place."),
    divided_by_n=(lambda X, y: (y.mean(), (1 - y) @ X / len(y), y @ X / len(y)),
        "Both means are pulled towards the origin. How many terms of ℓ does each appear in?"),
    no_axis=(lambda X, y: (y.mean(), X[y == 0].mean(), X[y == 1].mean()),
        "Each mean is one number, with all the features mixed. It needs an entry for each feature."),
)  # fmt: skip


@question(inputs=samples, examples=SAMPLES, uses=[class_estimates])
def shared_covariance(X: Matrix, y: Vector) -> Matrix:
    R = residuals(X, y)
    return R.T @ R / len(y)


@shared_covariance.alternative
def outer_products(X: Matrix, y: Vector) -> Matrix:
    total = np.zeros((X.shape[1], X.shape[1]))
    for i in range(len(y)):
        r = X[i] - X[y == y[i]].mean(axis=0)
        total += np.outer(r, r)
    return total / len(y)


@shared_covariance.alternative
def total_less_between(X: Matrix, y: Vector) -> Matrix:
    phi, mu0, mu1 = class_estimates(X, y)
    return np.cov(X.T, bias=True) - phi * (1 - phi) * np.outer(mu1 - mu0, mu1 - mu0)


shared_covariance.mistake_table(
    n_minus_one=(lambda shared_covariance, y: shared_covariance * len(y) / (len(y) - 1),
        "Every entry is a little too large: this is the divisor of a sample covariance, as in `np.cov`. Which "
        "divisor makes the derivative of ℓ zero?"),
    n_minus_two=(lambda shared_covariance, y: shared_covariance * len(y) / (len(y) - 2),
        "This is the unbiased estimate. It does not maximise ℓ."),
    overall_mean=(lambda X: scatter(X) / len(X),
        "Your matrix includes the gap between the classes. From which mean does ℓ measure each point?"),
    one_for_each_class=(lambda X, y: [scatter(X[y == k]) / np.sum(y == k) for k in (0, 1)],
        "This is a covariance for each class. The model has one matrix, which both share."),
    classes_count_equally=(lambda X, y: sum(scatter(X[y == k]) / np.sum(y == k) for k in (0, 1)) / 2,
        "Each class has an equal say, however few points it has. Count the terms of ℓ."),
    diagonal_only=(lambda shared_covariance: np.diag(np.diag(shared_covariance)),
        "Only the diagonal is filled, so your features cannot vary together."),
)  # fmt: skip


def squared_distances(X: Matrix, mu: Vector, A: Matrix) -> Vector:
    """(x − μ)ᵀA(x − μ) for each row x."""
    return np.sum((X - mu) @ A * (X - mu), axis=1)


@question(inputs=queries, examples=QUERIES)
def log_odds(X: Matrix, phi: float, mu0: Vector, mu1: Vector, Sigma: Matrix) -> Vector:
    A = np.linalg.inv(Sigma)
    return (squared_distances(X, mu0, A) - squared_distances(X, mu1, A)) / 2 + np.log(phi / (1 - phi))


@log_odds.alternative
def point_by_point(X: Matrix, phi: float, mu0: Vector, mu1: Vector, Sigma: Matrix) -> list[float]:
    result = []
    for x in X:
        one = np.log(phi) - (x - mu1) @ np.linalg.solve(Sigma, x - mu1) / 2
        zero = np.log(1 - phi) - (x - mu0) @ np.linalg.solve(Sigma, x - mu0) / 2
        result.append(one - zero)
    return result


@log_odds.alternative
def by_whitening(X: Matrix, phi: float, mu0: Vector, mu1: Vector, Sigma: Matrix) -> Vector:
    z0, z1 = (np.linalg.solve(np.linalg.cholesky(Sigma), (X - mu).T) for mu in (mu0, mu1))
    return (z0**2 - z1**2).sum(axis=0) / 2 - np.log(1 / phi - 1)


log_odds.mistake_table(
    unchanged=(lambda X, mu0, mu1, Sigma: log_odds(X, 0.5, mu0, mu1, np.linalg.inv(1 / Sigma)),
        "Both faults are still there. Compare the code with the density, and then with Bayes' rule."),
    prior_dropped=(lambda X, mu0, mu1, Sigma: log_odds(X, 0.5, mu0, mu1, Sigma),
        "Your result is the same whether class 1 is rare or common. Look again at Bayes' rule."),
    entrywise_inverse=(lambda X, phi, mu0, mu1, Sigma: log_odds(X, phi, mu0, mu1, np.linalg.inv(1 / Sigma)),
        "This is right for one feature only. Multiply `A` by `Sigma`: what should come out?"),
    one_prior=(lambda log_odds, phi: log_odds + np.log(1 - phi),
        "Only one of the two classes is weighted by its prior."),
    priors_swapped=(lambda X, phi, mu0, mu1, Sigma: log_odds(X, 1 - phi, mu0, mu1, Sigma),
        "The more common class 1 is, the less your result favours it."),
)  # fmt: skip


@question(inputs=models, examples=MODELS, uses=[log_odds])
def logistic_form(phi: float, mu0: Vector, mu1: Vector, Sigma: Matrix) -> Vector:
    w = np.linalg.solve(Sigma, mu1 - mu0)
    return np.r_[np.log(phi / (1 - phi)) - w @ (mu0 + mu1) / 2, w]


@logistic_form.alternative
def term_by_term(phi: float, mu0: Vector, mu1: Vector, Sigma: Matrix) -> list[float]:
    A = np.linalg.inv(Sigma)
    theta = [(mu0 @ A @ mu0 - mu1 @ A @ mu1) / 2 + np.log(phi) - np.log(1 - phi)]
    for row in A:
        theta.append(row @ mu1 - row @ mu0)
    return theta


@logistic_form.alternative
def by_probing(phi: float, mu0: Vector, mu1: Vector, Sigma: Matrix) -> Vector:
    heights = log_odds(np.vstack([np.zeros(len(mu0)), np.eye(len(mu0))]), phi, mu0, mu1, Sigma)
    return np.r_[heights[0], heights[1:] - heights[0]]


logistic_form.mistake_table(
    prior_dropped=(lambda mu0, mu1, Sigma: logistic_form(0.5, mu0, mu1, Sigma),
        "Your result is the same whether class 1 is rare or common. Look again at Bayes' rule."),
    no_inverse=(lambda phi, mu0, mu1, Sigma: logistic_form(phi, mu0, mu1, np.linalg.inv(Sigma)),
        "The noisier a feature is, the more weight you give it. How does Σ enter the density?"),
    intercept_last=(lambda logistic_form: np.roll(logistic_form, -1),
        "The right numbers are in the wrong order. Where does θ₀ go?"),
    prior_alone=(lambda logistic_form, phi: np.r_[np.log(phi / (1 - phi)), logistic_form[1:]],
        "Your θ₀ ignores the means. The terms in x alone cancel, but do the terms without x?"),
    half_lost=(lambda phi, mu0, mu1, Sigma: logistic_form(phi, mu0, mu1, Sigma / 2),
        "All that comes from the densities is twice too large. Look at the exponent again."),
)  # fmt: skip


@choice
def prior_shift() -> str:
    return "c"


prior_shift.mistake_table(
    stays=("a",
        "Take a point at which the two densities are equal. Does its posterior depend on φ?"),
    wrong_way=("b",
        "Class 1 has become more common. Should its region grow or shrink?"),
    turns=("d",
        "Which entries of θ set the boundary's direction, and which depend on φ?"),
)  # fmt: skip


@by_hand(on=(np.array([0.0, 1, 2]), np.array([4.0, 6])))
def far_point(x0: Vector, x1: Vector) -> float:
    return 20.0


@far_point.requires
def not_beyond(z: float, x0: Vector, x1: Vector) -> bool:
    """The new point must lie to the right of all the others."""
    return bool(z > x1.max())


@far_point.requires
def still_right(z: float, x0: Vector, x1: Vector) -> bool:
    """With your point, x = 4 is not on the wrong side of the boundary. Find where the boundary lies, in terms of
    the new point."""
    # The classes are now of one size, so the nearer mean wins.
    return bool((x0.mean() + (x1.sum() + z) / (len(x1) + 1)) / 2 > x1.min())


@by_hand(on=(3.0, 4.0), decimals=2, by_entry=True)
def crossings(mu1: float, variance1: float) -> Vector:
    # x² − (x − μ₁)²/σ₁² − log σ₁² = 0, since class 0 is N(0, 1) and the priors are equal.
    return np.sort(np.roots([variance1 - 1, 2 * mu1, -(mu1**2) - variance1 * np.log(variance1)]))


crossings.mistake_table(
    heights_ignored=([-3, 1],
        "You compared the exponents alone. Do the factors in front of the two densities still cancel?"),
    variance_in_front=([-3.77, 1.77],
        "The wide bell comes out too low. Check the power of σ in the factor in front of the density."),
    heights_swapped=([-2.47, 0.47],
        "Your wide bell is the taller one. Check the sign of the logarithm."),
)  # fmt: skip
