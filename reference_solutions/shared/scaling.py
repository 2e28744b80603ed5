"""Standardising rows on the scale of the training data."""

import numpy as np

from mlbank.exercise import Cases, Matrix, Rng, Vector, question


def tables_in_units(rng: Rng) -> Cases:
    # Each column has its own unit and its own zero.
    for n, m, powers in [(6, 3, [0, 2]), (2, 1, [1]), (4, 4, [1, 3, 0, 2]), (5, 2, [0, 0, 1])]:
        d = len(powers)
        unit, centre = 10.0 ** rng.permutation(powers), rng.integers(-9, 10, size=d)
        both = unit * (centre + rng.choice(np.arange(-40, 40), size=(n + m, d), replace=False) / 8)
        if n == 5:  # One column is constant, at a whole number that no new row has, and one row occurs twice.
            both[:n, rng.integers(d)] = rng.integers(150, 199)
            both[2] = both[1]
        yield both[:n], both[n:]
    # A guard of 1e-6 shows in the first column, and a floor of 0.01 in the second. A guard of 1e-8 shows in neither.
    means = rng.integers(1, 10, size=2) / 10
    yield means + np.outer([-1, 1], [0.2, 0.005]), means + np.array([[0.7, 0.00001]])


def spread(train: Matrix, ddof: int = 0) -> Vector:
    return np.where(np.ptp(train, axis=0) > 0, train.std(axis=0, ddof=ddof), 1.0)


@question(
    inputs=tables_in_units,
    examples=[
        (np.array([[1.0, 100], [3, 500]]), np.array([[2.0, 700], [5, 100], [0, 0]])),
        (np.array([[1.0, 10, 1], [5, 30, 1]]), np.array([[3.0, 50, 0], [0, 25, 1]])),
    ],
)
def standardise(train: Matrix, rows: Matrix) -> Matrix:
    return (rows - train.mean(axis=0)) / spread(train)


@standardise.alternative
def column_by_column(train: Matrix, rows: Matrix) -> Matrix:
    result = np.zeros_like(rows)
    for j in range(train.shape[1]):
        mean = sum(train[:, j]) / len(train)
        variance = sum((value - mean) ** 2 for value in train[:, j]) / len(train)
        result[:, j] = rows[:, j] - mean
        if variance > 1e-20:
            result[:, j] /= variance**0.5
    return result


@standardise.alternative
def in_place(train: Matrix, rows: Matrix) -> Matrix:
    for j in range(train.shape[1]):
        mean, variance = train[:, j].mean(), train[:, j].var()
        rows[:, j] -= mean
        if variance > 0:
            rows[:, j] /= variance**0.5
    return rows


@standardise.alternative
def by_norms(train: Matrix, rows: Matrix) -> Matrix:
    centre = np.average(train, axis=0)
    size = np.linalg.norm(train - centre, axis=0) / np.sqrt(len(train))
    return (rows - centre) @ np.diag(1 / np.where(size < 1e-12, 1, size))


@standardise.alternative
def with_a_guard(train: Matrix, rows: Matrix) -> Matrix:
    variance = train.var(axis=0)
    return (rows - train.mean(axis=0)) / np.where(variance > 0, np.sqrt(variance + 1e-8), 1)


standardise.mistake_table(
    own_scale=(lambda rows: standardise(rows, rows),
        "The rows are measured against themselves. Which data may the scale be learned from?"),
    leak=(lambda train, rows: standardise(np.vstack([train, rows]), rows),
        "The new rows help to set the scale, so they leak into training."),
    one_scale=(lambda train, rows: (rows - train.mean()) / train.std(),
        "All the columns share one mean and one spread, so the largest unit still dominates."),
    by_variance=(lambda standardise, train: standardise / spread(train),
        "Your results still depend on the unit. Is what you divide by in the unit of the column?"),
    n_minus_one=(lambda train, rows: (rows - train.mean(axis=0)) / spread(train, ddof=1),
        "Your values are a little too close to 0. Read again how the standard deviation is defined here."),
    constant_column=(lambda train, rows: (rows - train.mean(axis=0)) / train.std(axis=0),
        "A column that is constant in `train` makes you divide by zero."),
    constant_wiped=(lambda standardise, train: standardise * (train.std(axis=0) > 0),
        "A column that is constant in `train` comes out as zeros, even where the new rows have other values."),
)  # fmt: skip
