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


@eigenvalues_B.mistake
def minus_dropped(K: Matrix) -> Vector:
    """The sizes are right, but check each sign. The eigenvalues must multiply to the determinant."""
    return abs(np.linalg.eigvalsh(K))


@eigenvalues_B.mistake
def no_square_root(K: Matrix) -> list[float]:
    """Your roots are too far apart. From (a − μ)² = b², take the square root of both sides."""
    return [K[0, 0] - K[0, 1] ** 2, K[0, 0] + K[0, 1] ** 2]


@eigenvalues_C.mistake
@eigenvalues_A.mistake
def one_root_twice(K: Matrix) -> Vector:
    """That is one of the roots, given twice. A square root can have either sign: follow both."""
    return np.linalg.eigvalsh(K)[[1, 1]]


@my_eigenvalues.mistake
def equal_diagonal_short_cut(K: Matrix) -> Vector:
    """Adding and subtracting b works only when the two diagonal entries are equal. Yours differ, so solve
    the quadratic equation."""
    return np.diag(K) + np.array([-1, 1]) * K[0, 1]


@my_eigenvalues.mistake
def first_entry_short_cut(K: Matrix) -> Vector:
    """The eigenvalues are a ± b only when the two diagonal entries are equal. Your answer does not use the
    second one."""
    return K[0, 0] + np.array([-1, 1]) * K[0, 1]


@choice
def valid_matrices() -> set[str]:
    return {"A", "C"}


@valid_matrices.mistake
def valid_matrices_entries_nonnegative() -> set[str]:
    """Having no negative entries is not the test. Check each matrix for symmetry, then look at its eigenvalues."""
    return {"A", "B", "C", "D"}


@valid_matrices.mistake
def symmetry_is_enough() -> set[str]:
    """Symmetry and positive entries are not enough. Look again at the eigenvalues of each matrix you chose."""
    return {"A", "B", "C"}


@valid_matrices.mistake
def valid_matrices_symmetry_unchecked() -> set[str]:
    """Eigenvalues are only half of the condition. Can an inner product depend on the order of its two vectors?"""
    return {"A", "C", "D"}


@valid_matrices.mistake
def valid_matrices_strictly_positive() -> set[str]:
    """You ask too much: the condition is zᵀKz ≥ 0, not > 0. What is the Gram matrix of two points that have
    the same features?"""
    return {"A"}


@valid_matrices.mistake
def diagonal_must_be_one() -> set[str]:
    """You left out a symmetric matrix with no negative eigenvalue. A diagonal entry is a squared length, and
    need not be 1."""
    return {"C"}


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


@gram_matrix.mistake
def kernel_ignored(kernel: Function, X: Matrix) -> Matrix:
    """This is the table of plain inner products, whatever `kernel` is. Call the function that you are given."""
    return X @ X.T


@gram_matrix.mistake
def always_neighbours(kernel: Function, X: Matrix) -> Matrix:
    """You always call `neighbours`. Call the argument `kernel`, so that any candidate can be tried."""
    return gram_matrix(neighbours, X)


@gram_matrix.mistake
def columns_as_points(kernel: Function, X: Matrix) -> Matrix:
    """Your matrix is d × d: it compares the columns of X. The points are its rows."""
    return gram_matrix(kernel, X.T)


@gram_matrix.mistake
def sized_by_features(kernel: Function, X: Matrix) -> Matrix:
    """Your loops run over d points, not n. Which entry of `X.shape` counts the rows?"""
    return gram_matrix(kernel, X[np.arange(X.shape[1])])


@gram_matrix.mistake
def one_call(kernel: Function, X: Matrix) -> float:
    """`kernel` takes two single points and gives one number. Call it once for each pair of rows, not on all of X."""
    return kernel(X, X)


@gram_matrix.mistake
def own_pairs_only(kernel: Function, X: Matrix) -> Vector:
    """Each point is compared only with itself. Every pair needs an entry, which takes one loop inside another."""
    return np.diag(gram_matrix(kernel, X))


@gram_matrix.mistake
def diagonal_filled_only(kernel: Function, X: Matrix) -> Matrix:
    """Only the diagonal is filled. Row i and column j need two separate indices."""
    return np.diag(own_pairs_only(kernel, X))


@gram_matrix.mistake
def same_index_twice(kernel: Function, X: Matrix) -> Matrix:
    """Every row repeats one value: both arguments of `kernel` are the same point. Check your indices."""
    return np.array([[kernel(x, x)] * len(X) for x in X])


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


@gram_matrix.mistake
def one_triangle(kernel: Function, X: Matrix) -> Matrix:
    """The entries below the diagonal are never filled. Both loops must run over all the points."""
    return np.triu(gram_matrix(kernel, X))


@gram_matrix.mistake
def arguments_swapped(kernel: Function, X: Matrix) -> Matrix:
    """The matrix is transposed, which shows when the candidate is not symmetric. The row's point goes first."""
    return gram_matrix(kernel, X).T


@gram_matrix.mistake
def flat(kernel: Function, X: Matrix) -> Vector:
    """All n² values are in one long list. Start a new row for each point."""
    return gram_matrix(kernel, X).ravel()


@gram_matrix.mistake
def shared_rows(kernel: Function, X: Matrix) -> Matrix:
    """Every row equals the last. `[[0] * n] * n` makes n names for one list; start from `np.zeros`."""
    return gram_matrix(kernel, X)[[-1] * len(X)]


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
def entries_nonnegative(K: Matrix, tol: float = 1e-9) -> bool:
    """You test the entries of K. Their signs do not decide it, as P and Q show: test the eigenvalues."""
    return symmetric(K) and bool((-tol <= K).all())


@is_psd.mistake
def entries_alone(K: Matrix, tol: float = 1e-9) -> bool:
    """You test only the signs of the entries. The condition is about symmetry and eigenvalues."""
    return bool((K >= 0).all())


@is_psd.mistake
def determinant_alone(K: Matrix, tol: float = 1e-9) -> bool:
    """The determinant is the product of the eigenvalues, so two negative ones cancel. Look at each of them."""
    return symmetric(K) and bool(np.linalg.det(K) >= -tol)


@is_psd.mistake
def determinant_nonnegative(K: Matrix, tol: float = 1e-9) -> bool:
    """A determinant of 0 or more can hide negative eigenvalues: it is only their product. Compare each
    eigenvalue with the tolerance."""
    return symmetric(K) and bool(np.linalg.det(K) >= 0)


@is_psd.mistake
def determinant_positive(K: Matrix, tol: float = 1e-9) -> bool:
    """A positive determinant is neither needed nor enough: an eigenvalue may be 0, and two negative ones
    cancel. Look at each eigenvalue."""
    return symmetric(K) and bool(np.linalg.det(K) > 0)


@is_psd.mistake
def diagonal_alone(K: Matrix, tol: float = 1e-9) -> bool:
    """The diagonal tests only those z that lie along an axis. The matrix Q passes that test and is not PSD."""
    return symmetric(K) and bool(np.diag(K).min() >= -tol)


@is_psd.mistake
def strictly_positive(K: Matrix, tol: float = 1e-9) -> bool:
    """You reject an eigenvalue of 0, which is allowed. That happens with `> 0`, with `tol` for `-tol`, with
    strictly positive minors, and with Cholesky on K as it stands."""
    return symmetric(K) and bool(np.linalg.eigvalsh(K).min() > 0)


@is_psd.mistake
def no_tolerance(K: Matrix, tol: float = 1e-9) -> bool:
    """You reject an eigenvalue that is below 0 only by a rounding error. Where does `tol` come in?"""
    return is_psd(K, 0)


@is_psd.mistake
def fixed_tolerance(K: Matrix, tol: float = 1e-9) -> bool:
    """Your tolerance is a fixed number. Use the argument `tol`, which the caller may change."""
    return is_psd(K)


@is_psd.mistake
def symmetry_unchecked(K: Matrix, tol: float = 1e-9) -> bool:
    """A matrix that is not symmetric gets through. Eigenvalues do not reveal that: compare every entry with
    its mirror image first."""
    return bool(np.linalg.eigvalsh(K).min() >= -tol)


@is_psd.mistake
def no_symmetry_or_tolerance(K: Matrix, tol: float = 1e-9) -> bool:
    """Two things are missing: the check for symmetry, and the allowance `tol` for rounding."""
    return symmetry_unchecked(K, 0)


@is_psd.mistake
def no_symmetry_and_strict(K: Matrix, tol: float = 1e-9) -> bool:
    """You accept a matrix that is not symmetric, and reject an eigenvalue of 0. A bare Cholesky does both,
    and so does `> 0` on its own."""
    return bool(np.linalg.eigvalsh(K).min() > 0)


@is_psd.mistake
def symmetry_alone(K: Matrix, tol: float = 1e-9) -> bool:
    """Every symmetric matrix passes. Is your test of the eigenvalues reached, and is `.all()` applied after
    the comparison, not before?"""
    return symmetric(K)


@is_psd.mistake
def leading_minors(K: Matrix, tol: float = 1e-9) -> bool:
    """Leading minors decide positive definiteness only. Once one of them is 0, a negative eigenvalue can hide
    behind it. Use the eigenvalues."""
    return symmetric(K) and all(np.linalg.det(K[:m, :m]) >= -tol for m in range(1, len(K) + 1))


@is_psd.mistake
def leading_minors_nonnegative(K: Matrix, tol: float = 1e-9) -> bool:
    """Leading minors of 0 or more do not make a matrix PSD: a negative eigenvalue can hide behind a zero.
    Compare the eigenvalues with the tolerance."""
    return leading_minors(K, 0)


@is_psd.mistake
def one_eigenvalue_suffices(K: Matrix, tol: float = 1e-9) -> bool:
    """One good eigenvalue is enough for your function, but all must be good. Check `any` against `all`, or
    `max` against `min`."""
    return symmetric(K) and bool(np.linalg.eigvalsh(K).max() >= -tol)


@is_psd.mistake
def either_condition(K: Matrix, tol: float = 1e-9) -> bool:
    """Your function is content with one of the two conditions, or always says yes. Both must hold."""
    return symmetric(K) or symmetry_unchecked(K, tol)


@is_psd.mistake
def verdict_reversed(K: Matrix, tol: float = 1e-9) -> bool:
    """You return True when there is a negative eigenvalue. That is the case to reject."""
    return symmetric(K) and not is_psd(K, tol)


@is_psd.mistake
def one_verdict_each(K: Matrix, tol: float = 1e-9) -> Vector | bool:
    """You return one verdict for each eigenvalue. Combine them into a single True or False."""
    return symmetric(K) and np.linalg.eigvalsh(K) >= -tol


@choice
def valid_kernels() -> set[str]:
    return {"b", "e"}


@valid_kernels.mistake
def distance_as_kernel() -> set[str]:
    """A distance is symmetric and never negative, but that is not the test. Write down its Gram matrix on
    the points 0 and 1, and find the eigenvalues."""
    return {"a", "b", "e"}


@valid_kernels.mistake
def negative_values_rejected() -> set[str]:
    """A kernel may take negative values, as an inner product does. A feature map with just one feature is
    allowed: does any option have one?"""
    return {"e"}


@valid_kernels.mistake
def constant_subtracted() -> set[str]:
    """Subtracting a constant can spoil a kernel. K(x, x) is a squared length: try x = 0 in each of your choices."""
    return {"b", "c", "e"}


@valid_kernels.mistake
def two_feature_maps() -> set[str]:
    """Both points must go through the same feature map. Swap x and x′ in each of your choices."""
    return {"b", "d", "e"}


@valid_kernels.mistake
def sum_rejected() -> set[str]:
    """You left out a kernel with two features. A feature may be a constant, and may be scaled."""
    return {"b"}


@valid_kernels.mistake
def square_as_kernel() -> set[str]:
    """A square is never negative, but its Gram matrix can still have a negative eigenvalue. Try the points
    0 and 1."""
    return {"b", "e", "f"}


@choice
def one_sample() -> str:
    return "d"


@one_sample.mistake
def sample_as_proof() -> str:
    """For how many sets of points must Mercer's condition hold? Could F fail on a set that you did not try?"""
    return "a"


@one_sample.mistake
def size_decides() -> str:
    """The size of the sample is not what counts. How many points did the first worked example need?"""
    return "b"


@one_sample.mistake
def nothing_follows() -> str:
    """The condition is a claim about every set of points. What does it take to refute such a claim?"""
    return "c"
