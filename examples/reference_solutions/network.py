"""A two-layer network: the references, the hidden inputs and the known mistakes."""

from collections.abc import Callable

import numpy as np

from mlbank.exercise import Cases, Rng, Vector, by_hand, question, withheld, without

Params = dict[str, Vector]
TINY = {"W1": np.array([[0.3]]), "b1": np.array([0.1]), "W2": np.array([[1.5]]), "b2": np.array([0.4])}
BY_HAND = TINY, np.array([[2.0]]), np.array([[0.5]])


def network(rng: Rng, n: int, d: int, h: int, k: int) -> tuple[Params, Vector, Vector]:
    shapes = {"W1": (d, h), "b1": (h,), "W2": (h, k), "b2": (k,)}
    return {key: rng.normal(size=s) for key, s in shapes.items()}, rng.normal(size=(n, d)), rng.normal(size=(n, k))


def networks(rng: Rng) -> Cases:
    for sizes in ((5, 2, 3, 1), (1, 3, 4, 2), (4, 4, 4, 4), (7, 1, 2, 3), (6, 3, 1, 2)):
        yield network(rng, *sizes)


SMALL = [network(np.random.default_rng(0), 4, 2, 3, 1), network(np.random.default_rng(1), 3, 1, 2, 2)]


def layer_sizes(rng: Rng) -> Cases:
    for sizes in ((20, 100, 30), (90, 25, 60)):
        yield *sizes, int(rng.integers(10**6))


def three_starts(initialise: Callable[..., Params], d: int, h: int, k: int, seed: int) -> list[Params]:
    """`initialise(d, h, k, rng)` is run three times, with generators seeded `seed`, `seed` and `seed + 1`."""
    return [initialise(d, h, k, np.random.default_rng(s)) for s in (seed, seed, seed + 1)]


@question(inputs=layer_sizes, examples=[(2, 3, 1, 0)], driver=three_starts)
def initialise(d: int, h: int, k: int, rng: Rng) -> Params:
    W1, W2 = rng.normal(0, d**-0.5, (d, h)), rng.normal(0, h**-0.5, (h, k))
    return {"W1": W1, "b1": np.zeros(h), "W2": W2, "b2": np.zeros(k)}


@initialise.alternative
def uniform(d: int, h: int, k: int, rng: Rng) -> Params:
    W2, W1 = rng.uniform(-1, 1, (h, k)) * (3 / h) ** 0.5, rng.uniform(-1, 1, (d, h)) * (3 / d) ** 0.5
    return {"W1": W1, "b1": np.zeros(h), "W2": W2, "b2": np.zeros(k)}


@initialise.requires
def zero_biases(starts: list[Params], *case: int) -> bool:
    """The biases should start at zero."""
    return not any(starts[0][key].any() for key in ("b1", "b2"))


@initialise.requires
def distinct(starts: list[Params], *case: int) -> bool:
    """Some weights in a layer are equal. Each needs a draw of its own."""
    return all(len(np.unique(starts[0][key])) > 0.9 * starts[0][key].size for key in ("W1", "W2"))


@initialise.requires
def seeded(starts: list[Params], *case: int) -> bool:
    """The same seed must give the same weights, and another seed other weights. Does every draw come from `rng`?"""
    first, again, other = starts
    return all(np.array_equal(first[w], again[w]) and not np.array_equal(first[w], other[w]) for w in ("W1", "W2"))


@initialise.requires
def scaled(starts: list[Params], *case: int) -> bool:
    """A layer's weights have the wrong mean or standard deviation. How many inputs does each layer have?"""
    unit = [starts[0][key] * len(starts[0][key]) ** 0.5 for key in ("W1", "W2")]
    return all(max(abs(W.mean()), abs(W.std() - 1)) < 5 / W.size**0.5 for W in unit)


def hidden(params: Params, X: Vector) -> Vector:
    return np.asarray(np.tanh(X @ params["W1"] + params["b1"]))


@question(inputs=lambda rng: (case[:2] for case in networks(rng)), examples=[case[:2] for case in SMALL])
def forward(params: Params, X: Vector) -> Vector:
    return np.asarray(hidden(params, X) @ params["W2"] + params["b2"])


@forward.alternative
def row_by_row(params: Params, X: Vector) -> Vector:
    return np.array([params["W2"].T @ hidden(params, x) + params["b2"] for x in X])


forward.mistake_table(
    squashed_output=(lambda forward: np.tanh(forward), "Only the hidden layer has a tanh."),
    no_output_bias=(lambda forward, params: forward - params["b2"], "The output layer has a bias too."),
)


@question(inputs=networks, examples=SMALL, uses=[forward])
def loss(params: Params, X: Vector, Y: Vector) -> float:
    return float(np.sum((forward(params, X) - Y) ** 2) / (2 * len(X)))


@loss.alternative
def by_norm(params: Params, X: Vector, Y: Vector) -> float:
    return float(np.linalg.norm(forward(params, X) - Y) ** 2 / 2 / len(X))


loss.mistake_table(
    no_half=(lambda loss: 2 * loss, "This is twice the loss. Look at the factor before the sum."),
    mean_of_entries=(lambda loss, Y: loss / Y.shape[1], "The loss averages over rows, but sums over outputs."),
)


@by_hand(on=BY_HAND, decimals=2)
def activation(params: Params, X: Vector, Y: Vector) -> float:
    return float(hidden(params, X).item())


@by_hand(on=BY_HAND, decimals=2, uses=[activation])
def residual(params: Params, X: Vector, Y: Vector) -> float:
    return float((activation(params, X, Y) * params["W2"] + params["b2"] - Y).item())


@by_hand(on=BY_HAND, decimals=2, uses=[activation, residual])
def slope(params: Params, X: Vector, Y: Vector) -> float:
    return float((residual(params, X, Y) * params["W2"] * (1 - activation(params, X, Y) ** 2) * X).item())


activation.mistake_table(no_bias=(np.tanh(0.6), "The bias is added before the tanh is taken."))
residual.mistake_table(backwards=(lambda residual: -residual, "The residual is the prediction minus the target."))
slope.mistake_table(no_input=(lambda slope: slope / 2, "This is the derivative for $b_1$. What multiplies $W_1$?"))


def backward(params: Params, X: Vector, D: Vector, tanh_slope: Vector | float) -> Params:
    E = D @ params["W2"].T * tanh_slope
    return {"W1": X.T @ E, "b1": E.sum(axis=0), "W2": hidden(params, X).T @ D, "b2": D.sum(axis=0)}


@question(inputs=networks, examples=SMALL, uses=[forward], by_entry=True)
def gradients(params: Params, X: Vector, Y: Vector) -> Params:
    return backward(params, X, (forward(params, X) - Y) / len(X), 1 - hidden(params, X) ** 2)


@gradients.alternative
def by_differences(params: Params, X: Vector, Y: Vector) -> Params:
    return differences(params, X, Y, 1e-5, -1e-5)


@gradients.mistake
def no_tanh_slope(params: Params, X: Vector, Y: Vector) -> Params:
    """The output layer is right. On its way back to the first layer, the error passes through the tanh."""
    return backward(params, X, (forward(params, X) - Y) / len(X), 1.0)


@gradients.mistake
def summed(params: Params, X: Vector, Y: Vector) -> Params:
    """These grow with the number of rows. The loss is an average over them."""
    return backward(params, X, forward(params, X) - Y, 1 - hidden(params, X) ** 2)


def differences(params: Params, X: Vector, Y: Vector, up: float, down: float) -> Params:
    result = {}
    for key, value in params.items():
        units = np.eye(value.size).reshape(-1, *value.shape)
        high, low = (np.array([loss({**params, key: value + s * u}, X, Y) for u in units]) for s in (up, down))
        result[key] = ((high - low) / (up - down)).reshape(value.shape)
    return result


def with_steps(rng: Rng) -> Cases:
    for case, eps in zip(networks(rng), (0.5, 1e-4, 0.1, 0.25, 1e-3), strict=True):
        yield *case, eps


@question(inputs=with_steps, examples=[(*case, 0.1) for case in SMALL], uses=[loss, forward])
def numerical_gradients(params: Params, X: Vector, Y: Vector, eps: float) -> Params:
    return differences(params, X, Y, eps, -eps)


@numerical_gradients.alternative
def mean_of_two_sides(params: Params, X: Vector, Y: Vector, eps: float) -> Params:
    right, left = differences(params, X, Y, eps, 0), differences(params, X, Y, 0, -eps)
    return {key: (right[key] + left[key]) / 2 for key in params}


@numerical_gradients.mistake
def one_sided(params: Params, X: Vector, Y: Vector, eps: float) -> Params:
    """This steps to one side only. A central difference steps both ways."""
    return differences(params, X, Y, eps, 0)


def wave(rng: Rng) -> tuple[object, ...]:
    X, (angle, phase) = rng.uniform(-2, 2, (700, 2)), rng.uniform(0, 2 * np.pi, 2)
    Y = np.sin(1.5 * X @ np.array([[np.cos(angle)], [np.sin(angle)]]) + phase) + rng.normal(0, 0.1, (700, 1))
    return X[:200], Y[:200], np.random.default_rng(rng.integers(10**6)), withheld(X[200:]), withheld(Y[200:])


def descend(params: Params, X: Vector, Y: Vector, rate: float, steps: int) -> Params:
    for _ in range(steps):
        params = {key: params[key] - rate * g for key, g in gradients(params, X, Y).items()}
    return params


@question(
    inputs=lambda rng: (wave(rng) for _ in range(3)),
    examples=[wave(np.random.default_rng(0))],
    uses=[initialise, gradients, forward, loss],
    any_shape=True,
    rules=[without("sklearn")],
)
def train(X: Vector, Y: Vector, rng: Rng) -> Params:
    return descend(initialise(2, 16, 1, rng), X, Y, 0.1, 3000)


@train.alternative
def narrower(X: Vector, Y: Vector, rng: Rng) -> Params:
    return descend(initialise(2, 12, 1, rng), X, Y, 0.15, 2500)


@train.requires
def generalises(params: Params, X: Vector, Y: Vector, rng: Rng, X_new: Vector, Y_new: Vector) -> bool:
    """The loss on held-out points is not below 0.03. Plot the training loss: does it fall, and has it levelled off?"""
    return bool(loss(params, X_new, Y_new) < 0.03)
