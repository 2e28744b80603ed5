import numpy as np
import pytest
from edits import surviving_edits
from overlooking import never_passes
from references import reference
from scipy.linalg import eigvals, issymmetric
from scipy.spatial.distance import cdist
from sklearn.metrics.pairwise import laplacian_kernel

from mlbank.coach.calls import Outcome
from mlbank.course.folders import BANK, Course
from mlbank.judge.trusted import open_exercise

lesson = reference("mercer")


@pytest.mark.parametrize(("letter", "eigenvalues"), [("A", [1, 3]), ("B", [-1, 3]), ("C", [0, 2])])
def test_the_eigenvalues(letter, eigenvalues):
    assert np.allclose(lesson.answer(f"eigenvalues_{letter}"), eigenvalues)


@pytest.mark.parametrize(("letter", "eigenvalues"), [("A", [1, 3]), ("B", [-1, 3]), ("C", [0, 2])])
def test_the_eigenvalues_pass_in_either_order_and_nothing_else(letter, eigenvalues):
    key = open_exercise(Course(BANK), "mercer", "tests").key(f"eigenvalues_{letter}")
    for a in np.arange(-4, 5, 0.5).tolist():
        for b in np.arange(-4, 5, 0.5).tolist():
            assert key.passes([Outcome([a, b])]) == (sorted([a, b]) == eigenvalues)


def test_the_four_verdicts():
    matrices = {"A": lesson.A, "B": lesson.B, "C": lesson.C, "D": np.array([[1, 2], [0, 1]])}
    assert {letter for letter, K in matrices.items() if lesson.is_psd(K)} == lesson.valid_matrices() == {"A", "C"}


def test_every_witness_passes_and_nothing_else():
    key = open_exercise(Course(BANK), "mercer", "tests").key("witness")
    for a in range(-5, 6):
        for b in range(-5, 6):
            assert key.passes([Outcome([a, b])]) == (a * a + 4 * a * b + b * b < 0)


def test_gram_matrix_agrees_with_scipy_and_scikit_learn():
    for kernel, X in lesson.cases("gram_matrix"):
        assert np.allclose(lesson.gram_matrix(kernel, X), cdist(X, X, kernel))
        assert np.allclose(lesson.gram_matrix(lesson.fading, X), laplacian_kernel(X, gamma=np.log(2)))


def test_is_psd_agrees_with_scipy_and_no_case_is_close():
    for K, *given in lesson.cases("is_psd"):
        tol, lowest = given[0] if given else 1e-9, eigvals(K).real.min()
        assert lesson.is_psd(K, *given) == (issymmetric(K) and lowest >= -tol)
        assert abs(lowest + tol) > tol / 2
        assert issymmetric(K) or abs(K - K.T).max() >= 1


def test_the_candidates_that_are_not_kernels_fail_on_0_1_and_2():
    candidates = {
        "a": lambda x, z: abs(x - z),
        "b": lambda x, z: np.sin(x) * np.sin(z),
        "c": lambda x, z: x * z - 1,
        "d": lambda x, z: x**2 * z,
        "e": lambda x, z: 4 + 9 * x * z,
        "f": lambda x, z: (x + z) ** 2,
    }
    for points in (np.arange(3.0), np.linspace(-4, 4, 30)):
        passing = {letter for letter, k in candidates.items() if lesson.is_psd(k(points[:, None], points))}
        assert passing == lesson.valid_kernels()


def test_own_eigenvalues_are_whole_distinct_and_varied():
    seen = set()
    for student in range(500):
        (K,) = lesson.own("my_eigenvalues", student)
        low, high = lesson.my_eigenvalues(K).round().astype(int)
        assert low < K.diagonal().min() < K.diagonal().max() < high
        assert (low + high, low * high) == (K[0, 0] + K[1, 1], K[0, 0] * K[1, 1] - K[0, 1] ** 2)
        seen.add(K.tobytes())
    assert len(seen) > 200


def test_own_numbers_never_change():
    assert lesson.own("my_eigenvalues", " S001")[0].tolist() == [[14, -6], [-6, 9]]


def lowest_eigenvalue(p, q, r):
    return eigvals([[1, p, r], [p, 1, q], [r, q, 1]]).real.min()


def test_the_third_entry_is_possible_up_to_each_end_and_no_further():
    for p, q in lesson.cases("third_range"):
        low, high = lesson.third_range(p, q)
        assert all(lowest_eigenvalue(p, q, r) > -1e-12 for r in np.linspace(low, high, 9))
        assert max(lowest_eigenvalue(p, q, low - 1e-6), lowest_eigenvalue(p, q, high + 1e-6)) < -1e-9


@pytest.mark.parametrize(("steps", "passes"), [(2001, True), (21, False)])
def test_a_search_for_the_third_entry_passes_if_it_is_fine_enough(steps, passes):
    def search(p, q):
        found = [r for r in np.linspace(-1, 1, steps) if lesson.is_psd(np.array([[1, p, r], [p, 1, q], [r, q, 1]]))]
        return found[0], found[-1]

    key = open_exercise(Course(BANK), "mercer", "tests").key("third_range")
    assert key.passes(key.run(search)) == passes


@pytest.mark.parametrize(
    ("name", "answer"),
    [
        ("gram_matrix", lambda kernel, X: abs(lesson.gram_matrix(kernel, X))),
        ("is_psd", lambda K, tol=1e-9: lesson.is_psd(K, tol * max(1, np.linalg.norm(K, 2)))),
        ("is_psd", lambda K, tol=1e-9: lesson.is_psd(K, tol * min(1, np.linalg.norm(K, 2)))),
        ("is_psd", lambda K, tol=1e-9: lesson.is_psd(K, tol + 1e-8)),
        ("is_psd", lambda K, tol=None: lesson.is_psd(K, tol or 1e-9)),
        ("third_range", lambda p, q: lesson.third_range(min(p, 0.99), q)),
    ],
)
def test_guards_fuzzy_comparisons_and_dropped_repeats_lose_marks(name, answer):
    assert never_passes("mercer", name, answer)


def test_small_edits_lose_marks():
    # The prompt promises that no eigenvalue is exactly -tol, and on such matrices > is the same function as >=.
    # A tie would fail the shifted Cholesky test, which is a correct method.
    assert surviving_edits("mercer") == {
        "is_psd: return bool(np.allclose(K, K.T) and np.linalg.eigvalsh(K).min() > -tol)"
    }
