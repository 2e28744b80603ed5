"""Mercer's condition: a kernel's Gram matrices are symmetric and positive semi-definite."""

from itertools import product

import numpy as np

from mlbank.exercise import Case, Cases, Function, Matrix, Rng, Vector, by_hand, choice, question

A = np.array([[2, 1], [1, 2]])
B = np.array([[1, 2], [2, 1]])
C = np.array([[1, 1], [1, 1]])


@by_hand(on=(A,), view=np.sort)
def eigenvalues_A(K: Matrix) -> Vector:
    return np.linalg.eigvalsh(K)


@by_hand(on=(B,), view=np.sort)
def eigenvalues_B(K: Matrix) -> Vector:
    return np.linalg.eigvalsh(K)


@by_hand(on=(C,), view=np.sort)
def eigenvalues_C(K: Matrix) -> Vector:
    return np.linalg.eigvalsh(K)


@by_hand(own="my_numbers", view=np.sort)
def my_eigenvalues(K: Matrix) -> Vector:
    return np.linalg.eigvalsh(K)


# The sum and the product fix both eigenvalues, and give a true hint for slips that no mistake foresees.
@my_eigenvalues.requires
@eigenvalues_C.requires
@eigenvalues_B.requires
@eigenvalues_A.requires
def sum_is_not_the_trace(mu: Vector, K: Matrix) -> bool:
    """The eigenvalues must add up to the sum of the diagonal, and yours do not. Check the coefficient of μ in
    your equation, and the sign of each root."""
    return bool(abs(mu.sum() - np.trace(K)) < 1e-6)


@my_eigenvalues.requires
@eigenvalues_C.requires
@eigenvalues_B.requires
@eigenvalues_A.requires
def product_is_not_the_determinant(mu: Vector, K: Matrix) -> bool:
    """Your two numbers have the right sum, but they must also multiply to the determinant, ac − b². Check the
    constant term of your equation, then solve it again."""
    return bool(abs(mu.prod() - np.linalg.det(K)) < 1e-6)


@my_eigenvalues.mistake
@eigenvalues_C.mistake
@eigenvalues_B.mistake
@eigenvalues_A.mistake
def read_off_the_diagonal(K: Matrix) -> Vector:
    """These are the diagonal entries. They are the eigenvalues only when b is 0: keep the b² in the equation."""
    return np.diag(K)


@my_eigenvalues.mistake
@eigenvalues_C.mistake
@eigenvalues_B.mistake
@eigenvalues_A.mistake
def roots_negated(K: Matrix) -> Vector:
    """The signs are reversed. A factor (μ − r) is zero at μ = +r, and the eigenvalues must add up to the
    sum of the diagonal."""
    return -np.linalg.eigvalsh(K)


@my_eigenvalues.mistake
@eigenvalues_C.mistake
@eigenvalues_B.mistake
@eigenvalues_A.mistake
def not_halved(K: Matrix) -> Vector:
    """These add up to twice the sum of the diagonal. Check the denominator of the quadratic formula."""
    return 2 * np.linalg.eigvalsh(K)


@eigenvalues_B.mistake
@eigenvalues_A.mistake
def trace_and_determinant(K: Matrix) -> list[float]:
    """These are the sum and the product of the eigenvalues. One step is left: solve the quadratic equation."""
    return [np.trace(K), np.linalg.det(K)]


@my_eigenvalues.mistake
@eigenvalues_B.mistake
@eigenvalues_A.mistake
def read_off_a_row(K: Matrix) -> Vector:
    """These are entries of the matrix. Its eigenvalues are the roots of det(K − μI) = 0."""
    return K[0]


eigenvalues_B.mistake_table(
    minus_dropped=(lambda K: abs(np.linalg.eigvalsh(K)),
        "The sizes are right, but check each sign. The eigenvalues must multiply to the determinant."),
    no_square_root=(lambda K: [K[0, 0] - K[0, 1] ** 2, K[0, 0] + K[0, 1] ** 2],
        "Your roots are too far apart. From (a − μ)² = b², take the square root of both sides."),
)  # fmt: skip


@eigenvalues_C.mistake
@eigenvalues_A.mistake
def one_root_twice(K: Matrix) -> Vector:
    """That is one of the roots, given twice. A square root can have either sign: follow both."""
    return np.linalg.eigvalsh(K)[[1, 1]]


my_eigenvalues.mistake_table(
    equal_diagonal_short_cut=(lambda K: np.diag(K) + np.array([-1, 1]) * K[0, 1],
        "Adding and subtracting b works only when the two diagonal entries are equal. Yours differ, so solve the "
        "quadratic equation."),
    first_entry_short_cut=(lambda K: K[0, 0] + np.array([-1, 1]) * K[0, 1],
        "The eigenvalues are a ± b only when the two diagonal entries are equal. Your answer does not use the second "
        "one."),
)  # fmt: skip


@choice
def valid_matrices() -> set[str]:
    return {"A", "C"}


valid_matrices.mistake_table(
    entries_nonnegative=({"A", "B", "C", "D"},
        "Having no negative entries is not the test. Check each matrix for symmetry, then look at its eigenvalues."),
    symmetry_is_enough=({"A", "B", "C"},
        "Symmetry and positive entries are not enough. Look again at the eigenvalues of each matrix you chose."),
    symmetry_unchecked=({"A", "C", "D"},
        "Eigenvalues are only half of the condition. Can an inner product depend on the order of its two vectors?"),
    strictly_positive=({"A"},
        "You ask too much: the condition is zᵀKz ≥ 0, not > 0. What is the Gram matrix of two points that have the "
        "same features?"),
    diagonal_must_be_one=({"C"},
        "You left out a symmetric matrix with no negative eigenvalue. A diagonal entry is a squared length, and need "
        "not be 1."),
)  # fmt: skip


@by_hand(on=(B,))
def witness(K: Matrix) -> Vector:
    return np.linalg.eigh(K).eigenvectors[:, 0]


@witness.requires
def zero_vector(z: Vector, K: Matrix) -> bool:
    """The zero vector gives zᵀKz = 0 for every matrix. A witness must give strictly less."""
    return bool(z.any())


@witness.requires
def no_negative_term(z: Vector, K: Matrix) -> bool:
    """With your z, no term of az₁² + 2bz₁z₂ + cz₂² is negative. Which term could be, and when?"""
    return bool(z[0] * z[1] < 0)


@witness.requires
def squares_outweigh(z: Vector, K: Matrix) -> bool:
    """Your cross term is negative, but the two squares outweigh it. Work out zᵀKz, and change the
    proportions of z."""
    return bool(z @ K @ z < 0)


@witness.mistake
def wrong_eigenvector(K: Matrix) -> list[int]:
    """This is an eigenvector, but its eigenvalue is positive, and so is zᵀKz. Which eigenvalue comes with
    a witness?"""
    return [1, 1]


# These three stand for the notebook's given functions of the same names.
def neighbours(x: Vector, other: Vector) -> float:
    return float(np.linalg.norm(np.subtract(x, other)) <= 1)


def fading(x: Vector, other: Vector) -> float:
    return 0.5 ** float(np.abs(np.subtract(x, other)).sum())


def lopsided(x: Vector, other: Vector) -> float:
    return float(np.maximum(x, np.divide(other, 4)).sum())


def candidates_and_points(rng: Rng) -> Cases:
    for kernel, n, d in [(fading, 4, 2), (lopsided, 3, 3), (lopsided, 2, 4), (fading, 1, 2), (lopsided, 5, 1)]:
        yield kernel, rng.uniform(0.2, 3, size=(n, d))
    yield neighbours, rng.permutation(3)[:, None] * np.array([0.75, 0.25])
    # A candidate's values may be large or negative, and a repeated point keeps both of its rows.
    yield lopsided, np.array([[-8.0, -4], [900, 20], [-8, -4]]) * rng.integers(2, 30)


@question(
    inputs=candidates_and_points,
    examples=[(fading, np.array([[0.0], [1], [3]])), (lopsided, np.array([[1.0, 0, 2], [2, 6, 1]]))],
)
def gram_matrix(kernel: Function, X: Matrix) -> Matrix:
    return np.array([[kernel(x, other) for other in X] for x in X])


@gram_matrix.alternative
def entry_by_entry(kernel: Function, X: Matrix) -> Matrix:
    K = np.zeros((len(X), len(X)))
    for i, j in product(range(len(X)), repeat=2):
        K[i, j] = kernel(X[i], X[j])
    return K


@gram_matrix.alternative
def lists_of_lists(kernel: Function, X: Matrix) -> list[list[float]]:
    return [[kernel(x, other) for other in X.tolist()] for x in X.tolist()]


@gram_matrix.alternative
def vectorised(kernel: Function, X: Matrix) -> Matrix:
    return np.vectorize(kernel, signature="(d),(d)->()")(X[:, None], X[None])


@gram_matrix.bug
def own_pairs_only(kernel: Function, X: Matrix) -> Vector:
    """Each point is compared only with itself. Every pair needs an entry, which takes one loop inside another."""
    return np.diag(gram_matrix(kernel, X))


@gram_matrix.mistake
def mirrored(kernel: Function, X: Matrix) -> Matrix:
    """You copy the upper triangle into the lower. That hides an asymmetric candidate: compute both orders."""
    K = gram_matrix(kernel, X)
    return np.triu(K) + np.triu(K, 1).T


@gram_matrix.mistake
def mirrored_upwards(kernel: Function, X: Matrix) -> Matrix:
    """You copy the lower triangle into the upper. That hides an asymmetric candidate: compute both orders."""
    K = gram_matrix(kernel, X)
    return np.tril(K) + np.tril(K, -1).T


gram_matrix.mistake_table(
    columns_as_points=(lambda kernel, X: gram_matrix(kernel, X.T),
        "Your matrix is d × d: it compares the columns of X. The points are its rows."),
    arguments_swapped=(lambda gram_matrix: gram_matrix.T,
        "The matrix is transposed, which shows when the candidate is not symmetric. The row's point goes first."),
    flat=(lambda gram_matrix: gram_matrix.ravel(),
        "All n² values are in one long list. Start a new row for each point."),
)  # fmt: skip

gram_matrix.bug_table(
    kernel_ignored=(lambda X: X @ X.T,
        "This is the table of plain inner products, whatever `kernel` is. Call the function that you are given."),
    always_neighbours=(lambda X: gram_matrix(neighbours, X),
        "You always call `neighbours`. Call the argument `kernel`, so that any candidate can be tried."),
    sized_by_features=(lambda kernel, X: gram_matrix(kernel, X[np.arange(X.shape[1])]),
        "Your loops run over d points, not n. Which entry of `X.shape` counts the rows?"),
    one_call=(lambda kernel, X: kernel(X, X),
        "`kernel` takes two single points and gives one number. Call it once for each pair of rows, not on all of X."),
    diagonal_filled_only=(lambda kernel, X: np.diag(own_pairs_only(kernel, X)),
        "Only the diagonal is filled. Row i and column j need two separate indices."),
    same_index_twice=(lambda kernel, X: np.array([[kernel(x, x)] * len(X) for x in X]),
        "Every row repeats one value: both arguments of `kernel` are the same point. Check your indices."),
    one_triangle=(lambda gram_matrix: np.triu(gram_matrix),
        "The entries below the diagonal are never filled. Both loops must run over all the points."),
    shared_rows=(lambda gram_matrix, X: gram_matrix[[-1] * len(X)],
        "Every row equals the last. `[[0] * n] * n` makes n names for one list; start from `np.zeros`."),
)  # fmt: skip


def with_eigenvalues(rng: Rng, *eigenvalues: float) -> Matrix:
    """An exactly symmetric matrix, with eigenvectors far from the axes."""
    v = rng.uniform(0.9, 1.1, size=len(eigenvalues))
    reflection = np.eye(len(v)) - 2 * np.outer(v, v) / (v @ v)
    K = reflection @ np.diag(eigenvalues) @ reflection
    return (K + K.T) / 2


def square_matrices(rng: Rng) -> Cases:
    """Each short cut fails on one of these. None is a tie, so `>` and a shifted Cholesky pass as well."""
    a, b = rng.integers(3, 9, size=2).astype(float)
    u = rng.uniform(1, 2)
    cases: list[Case] = [
        (u * (6 * np.eye(5) - 1),),  # negative entries, yet PSD
        (np.diag([a, 0, b]),),  # an eigenvalue of exactly 0
        (with_eigenvalues(rng, -1e-11, u, 3),),  # negative, but within the tolerance
        (with_eigenvalues(rng, -1e-6, u, 3),),  # just beyond it
        (with_eigenvalues(rng, -1e-3, u, 3), 0.1),  # a tolerance of the caller's
        (np.diag([1000 * a, -2e-9, b]),),  # a large eigenvalue does not widen the tolerance
        (np.diag([a / 1000, -4e-10, b / 1000]),),  # nor do small ones narrow it
        (np.diag([a, -1e-10, b]), 0.0),  # the caller may allow nothing
        (np.array([[a, a + b], [a + b, b]]),),  # positive entries, yet not PSD
        (u * (3 - 2 * np.eye(3)),),  # two negative eigenvalues, so a positive determinant
        (np.diag([0, -a]),),  # no leading minor is negative
        (np.diag([-a, b, u]),),  # only the first eigenvalue is negative
        # All is well but the symmetry of one pair of entries: the first, the middle or the last.
        (np.array([[a, 2, 0], [1, b, 1], [0, 1, a]]),),
        (np.array([[a, 1, 0], [1, b, 1], [1, 1, a]]),),
        (np.array([[a, 1, 0], [1, b, 2], [0, 1, a]]),),
        (np.array([[u]]),),
        (np.array([[-u]]),),
    ]
    return [cases[i] for i in rng.permutation(len(cases))]


PSD_EXAMPLES = [
    (np.array([[3.0, -1], [-1, 4]]),),
    (np.array([[2.0, 5], [5, 3]]),),
    (np.array([[4.0, 1], [2, 5]]),),
    (np.array([[2.5, 0], [0, 0]]),),
    (np.array([[2.0, 0], [0, -5e-12]]),),
    (np.array([[2.0, 0], [0, -0.01]]), 0.05),
    (np.array([[0.0, 0], [0, -1.5]]),),
    (np.array([[1.0, 5, 5], [5, 1, 5], [5, 5, 1]]),),
]


def symmetric(K: Matrix) -> bool:
    return np.allclose(K, K.T)


@question(inputs=square_matrices, examples=PSD_EXAMPLES)
def is_psd(K: Matrix, tol: float = 1e-9) -> bool:
    return symmetric(K) and bool(np.linalg.eigvalsh(K).min() >= -tol)


@is_psd.alternative
def general_eigenvalues(K: Matrix, tol: float = 1e-9) -> bool:
    if any(K[i, j] != K[j, i] for i in range(len(K)) for j in range(i)):
        return False
    return all(mu.real > -tol for mu in np.linalg.eigvals(K))


@is_psd.alternative
def shifted_cholesky(K: Matrix, tol: float = 1e-9) -> bool:
    try:
        np.linalg.cholesky(K + tol * np.eye(len(K)))
    except np.linalg.LinAlgError:
        return False
    return bool(abs(K - K.T).max() <= tol)


@is_psd.mistake
def symmetry_unchecked(K: Matrix, tol: float = 1e-9) -> bool:
    """A matrix that is not symmetric gets through. Eigenvalues do not reveal that: compare every entry with
    its mirror image first."""
    return bool(np.linalg.eigvalsh(K).min() >= -tol)


@is_psd.mistake
def leading_minors(K: Matrix, tol: float = 1e-9) -> bool:
    """Leading minors decide positive definiteness only. Once one of them is 0, a negative eigenvalue can hide
    behind it. Use the eigenvalues."""
    return symmetric(K) and all(np.linalg.det(K[:m, :m]) >= -tol for m in range(1, len(K) + 1))


is_psd.mistake_table(
    entries_nonnegative=(lambda K, tol: symmetric(K) and bool((-tol <= K).all()),
        "You test the entries of K. Their signs do not decide it, as P and Q show: test the eigenvalues."),
    entries_alone=(lambda K: bool((K >= 0).all()),
        "You test only the signs of the entries. The condition is about symmetry and eigenvalues."),
    leading_minors_nonnegative=(lambda K: leading_minors(K, 0),
        "Leading minors of 0 or more do not make a matrix PSD: a negative eigenvalue can hide behind a zero. Compare "
        "the eigenvalues with the tolerance."),
)  # fmt: skip

is_psd.bug_table(
    determinant_alone=(lambda K, tol: symmetric(K) and bool(np.linalg.det(K) >= -tol),
        "The determinant is the product of the eigenvalues, so two negative ones cancel. Look at each of them."),
    determinant_nonnegative=(lambda K: symmetric(K) and bool(np.linalg.det(K) >= 0),
        "A determinant of 0 or more can hide negative eigenvalues: it is only their product. Compare each eigenvalue "
        "with the tolerance."),
    determinant_positive=(lambda K: symmetric(K) and bool(np.linalg.det(K) > 0),
        "A positive determinant is neither needed nor enough: an eigenvalue may be 0, and two negative ones cancel. "
        "Look at each eigenvalue."),
    diagonal_alone=(lambda K, tol: symmetric(K) and bool(np.diag(K).min() >= -tol),
        "The diagonal tests only those z that lie along an axis. The matrix Q passes that test and is not PSD."),
    strictly_positive=(lambda K: symmetric(K) and bool(np.linalg.eigvalsh(K).min() > 0),
        "You reject an eigenvalue of 0, which is allowed. That happens with `> 0`, with `tol` for `-tol`, with "
        "strictly positive minors, and with Cholesky on K as it stands."),
    no_tolerance=(lambda K: is_psd(K, 0),
        "You reject an eigenvalue that is below 0 only by a rounding error. Where does `tol` come in?"),
    fixed_tolerance=(lambda K: is_psd(K),
        "Your tolerance is a fixed number. Use the argument `tol`, which the caller may change."),
    no_symmetry_or_tolerance=(lambda K: symmetry_unchecked(K, 0),
        "Two things are missing: the check for symmetry, and the allowance `tol` for rounding."),
    no_symmetry_and_strict=(lambda K: bool(np.linalg.eigvalsh(K).min() > 0),
        "You accept a matrix that is not symmetric, and reject an eigenvalue of 0. A bare Cholesky does both, and so "
        "does `> 0` on its own."),
    symmetry_alone=(lambda K: symmetric(K),
        "Every symmetric matrix passes. Is your test of the eigenvalues reached, and is `.all()` applied after the "
        "comparison, not before?"),
    one_eigenvalue_suffices=(lambda K, tol: symmetric(K) and bool(np.linalg.eigvalsh(K).max() >= -tol),
        "One good eigenvalue is enough for your function, but all must be good. Check `any` against `all`, or `max` "
        "against `min`."),
    either_condition=(lambda K, tol: symmetric(K) or symmetry_unchecked(K, tol),
        "Your function is content with one of the two conditions, or always says yes. Both must hold."),
    verdict_reversed=(lambda is_psd, K: symmetric(K) and not is_psd,
        "You return True when there is a negative eigenvalue. That is the case to reject."),
    one_verdict_each=(lambda K, tol: symmetric(K) and np.linalg.eigvalsh(K) >= -tol,
        "You return one verdict for each eigenvalue. Combine them into a single True or False."),
)  # fmt: skip


@choice
def valid_kernels() -> set[str]:
    return {"b", "e"}


valid_kernels.mistake_table(
    distance_as_kernel=({"a", "b", "e"},
        "A distance is symmetric and never negative, but that is not the test. Write down its Gram matrix on the "
        "points 0 and 1, and find the eigenvalues."),
    negative_values_rejected=({"e"},
        "A kernel may take negative values, as an inner product does. A feature map with just one feature is allowed: "
        "does any option have one?"),
    constant_subtracted=({"b", "c", "e"},
        "Subtracting a constant can spoil a kernel. K(x, x) is a squared length: try x = 0 in each of your choices."),
    two_feature_maps=({"b", "d", "e"},
        "Both points must go through the same feature map. Swap x and x′ in each of your choices."),
    sum_rejected=({"b"}, "You left out a kernel with two features. A feature may be a constant, and may be scaled."),
    square_as_kernel=({"b", "e", "f"},
        "A square is never negative, but its Gram matrix can still have a negative eigenvalue. Try the points 0 and "
        "1."),
)  # fmt: skip


@choice
def one_sample() -> str:
    return "d"


one_sample.mistake_table(
    sample_as_proof=("a",
        "For how many sets of points must Mercer's condition hold? Could F fail on a set that you did not try?"),
    size_decides=("b", "The size of the sample is not what counts. How many points did the first worked example need?"),
    nothing_follows=("c",
        "The condition is a claim about every set of points. What does it take to refute such a claim?"),
)  # fmt: skip


def two_links(rng: Rng) -> Cases:
    for signs in ([1, 1], [1, -1], [-1, 1], [-1, -1]):
        yield tuple(signs * rng.permutation([rng.uniform(0.3, 0.5), rng.uniform(0.7, 0.8)]))
    p = rng.uniform(0.85, 0.95)
    yield from [(p, p), (p, -p), (0.0, rng.uniform(0.5, 0.8))]
    # Two points that nearly coincide leave a narrow interval, which clipping p would widen.
    yield 0.999, int(rng.integers(-60, 60)) / 100


@question(inputs=two_links, examples=[(0.6, 0.28), (-0.8, 0.6)], tolerance=1e-3, uses=[is_psd])
def third_range(p: float, q: float) -> tuple[float, float]:
    """The determinant is a parabola in r, and these are its roots."""
    room = np.sqrt((1 - p**2) * (1 - q**2))
    return p * q - room, p * q + room


@third_range.alternative
def by_angles(p: float, q: float) -> Vector:
    return np.cos(np.arccos(p) + np.array([1, -1]) * np.arccos(q))


@third_range.alternative
def by_bisection(p: float, q: float) -> list[float]:
    ends = []
    for outside in (-1.0, 1.0):
        inside = p * q
        for _ in range(12):
            r = (inside + outside) / 2
            if np.linalg.eigvalsh([[1, p, r], [p, 1, q], [r, q, 1]])[0] >= 0:
                inside = r
            else:
                outside = r
        ends.append(inside)
    return ends


third_range.mistake_table(
    pairs_only=((-1.0, 1.0),
        "The range from −1 to 1 is all that the first and the last point demand as a pair. The three demand more."),
    ends_swapped=(lambda third_range: third_range[::-1], "The greatest value comes first. Return the least first."),
    no_root=(lambda p, q: (p * q - (1 - p**2) * (1 - q**2), p * q + (1 - p**2) * (1 - q**2)),
        "The middle of your interval is right, but it is too narrow. Check the last step of solving for r."),
    not_halved=(lambda third_range: (2 * third_range[0], 2 * third_range[1]),
        "Both ends are twice what they should be. Check the denominator of the quadratic formula."),
    mirrored=(lambda p, q: third_range(p, -q),
        "Your interval is mirrored about 0. If p and q are both near 1, should r be near 1 or near −1?"),
    signs_lost=(lambda p, q: third_range(abs(p), abs(q)),
        "Your result ignores the signs of p and q. Feature vectors may point away from each other."),
    clipped_at_zero=(lambda third_range: (max(0, third_range[0]), max(0, third_range[1])),
        "Your r is never negative, but an inner product can be."),
    up_to_one=(lambda third_range: (third_range[0], 1.0),
        "The lower end is right. Can the first and the last feature vector coincide when p and q differ?"),
    angles_returned=(lambda p, q: (abs(np.arccos(p) - np.arccos(q)), np.arccos(p) + np.arccos(q)),
        "These are angles between feature vectors. The question asks for their inner products."),
)  # fmt: skip
