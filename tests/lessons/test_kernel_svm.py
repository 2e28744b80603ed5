import numpy as np
import pytest
from edits import surviving_edits
from overlooking import always_passes, exercise, lucky_rows, never_passes
from references import reference
from sklearn.datasets import make_circles
from sklearn.metrics import pairwise
from sklearn.svm import SVC, LinearSVC
from support import scores_for

from mlbank.course.folders import BANK
from mlbank.course.notebook import read_cells

lesson = reference("kernel_svm")
QUADRATIC = {"degree": 2, "gamma": 1, "coef0": 1}


def test_xor_agrees_with_scikit_learn():
    X, y = lesson.XOR
    svm = SVC(kernel="poly", C=100, tol=1e-9, **QUADRATIC).fit(X, y)
    assert lesson.answer("kernel_values").tolist() == [9, 1, 1, 1]
    assert lesson.answer("xor_lam") == 1 / 8
    assert np.allclose(abs(svm.dual_coef_), [[1 / 8] * 4])
    assert np.allclose(svm.intercept_, 0, atol=1e-6)


def test_the_xor_machine_multiplies_the_coordinates():
    X_new = np.random.default_rng(0).normal(size=(20, 2))
    values = lesson.decision_values(lambda x, z: (1 + x @ z) ** 2, *lesson.XOR, np.full(4, 1 / 8), 0, X_new)
    assert np.allclose(values, X_new.prod(axis=1))


def test_the_worked_example_is_what_training_gives():
    svm = SVC(kernel="poly", C=100, tol=1e-9, **QUADRATIC).fit([[-1], [0], [1]], [1, -1, 1])
    assert np.allclose(svm.dual_coef_[0, svm.support_.argsort()], [1, -2, 1])
    assert np.allclose(svm.decision_function([[0], [2]]), [-1, 7])


def test_values_and_predictions_agree_with_scikit_learn():
    X, y = make_circles(40, noise=0.2, factor=0.4, random_state=0)
    svm = SVC(gamma=0.7).fit(X, 2 * y - 1)
    signed, X_new = svm.dual_coef_[0], np.random.default_rng(0).normal(size=(30, 2))
    machine = svm.support_vectors_, np.sign(signed), abs(signed), svm.intercept_[0], X_new

    def kernel(x, z):
        return lesson.rbf_kernel(x, z, 0.7)

    assert np.allclose(lesson.decision_values(kernel, *machine), svm.decision_function(X_new))
    assert np.array_equal(lesson.predict(kernel, *machine), svm.predict(X_new))


def given_solver():
    given = {"np": np}
    cells = read_cells(BANK / "source" / "kernel_svm" / "kernel_svm.ipynb")
    exec(next(cell.source for cell in cells if "def train(" in cell.source), given)
    return given["train"]


@pytest.mark.parametrize("gamma", [0.05, 0.3, 2])
@pytest.mark.parametrize("C", [1, 100])
def test_the_given_solver_agrees_with_scikit_learn(gamma, C):
    """LinearSVC also takes the intercept for a weight. Its features here are a square root of K."""
    X, y = make_circles(50, noise=0.15, factor=0.4, random_state=0)
    K, y = pairwise.rbf_kernel(2 * X, gamma=gamma), 2 * y - 1
    lam, theta0 = given_solver()(K, y, C)
    sizes, directions = np.linalg.eigh(K)
    features = directions * np.sqrt(sizes.clip(0))
    svm = LinearSVC(loss="hinge", C=C, tol=1e-7, max_iter=10**7, random_state=0).fit(features, y)
    assert np.allclose(K @ (lam * y) + theta0, svm.decision_function(features), atol=0.01)


def test_the_given_solver_earns_nothing_in_the_lesson_on_smo():
    train = given_solver()
    for secret in "abc":
        key = exercise("smo").drawn("smo", secret)
        assert key.passes(key.run(key.question.reference))
        assert not key.passes(key.run(train))


def test_the_folded_machine_agrees_with_scikit_learn():
    rng = np.random.default_rng(0)
    X, X_new = rng.normal(size=(2, 30, 3))
    svm = SVC(kernel="poly", **QUADRATIC).fit(X, rng.choice([-1, 1], size=30))
    signed = svm.dual_coef_[0]
    A, b, c = lesson.fold(svm.support_vectors_, np.sign(signed), abs(signed), svm.intercept_[0])
    assert np.allclose(A, A.T)
    assert np.allclose([x @ A @ x + b @ x + c for x in X_new], svm.decision_function(X_new))


def test_folding_needs_every_point():
    assert lucky_rows("kernel_svm", "fold", "X y lam") == {}


@pytest.mark.parametrize(("lam", "score"), [(0.1, 2), (0.125, 2), (0.2, 0)])
def test_a_slip_in_the_kernel_values_costs_once(lam, score):
    assert scores_for("kernel_svm", kernel_values=[9, 1, 1, 3], xor_lam=lam) == [0.75, score]


def test_kernel_values_that_cancel_lead_to_no_multiplier():
    assert scores_for("kernel_svm", kernel_values=[1, 1, 1, 1], xor_lam=0)[1] == 0


def test_the_code_in_the_prompt_is_the_mistake_with_both_bugs():
    cells = read_cells(BANK / "source" / "kernel_svm" / "kernel_svm.ipynb")
    shown = {"np": np}
    exec(next(cell.source for cell in cells if "```python" in cell.source).split("```")[1][6:], shown)
    both = next(mistake for mistake in lesson.fold.mistakes if mistake.label == "both_bugs")
    for case in lesson.cases("fold"):
        assert all(map(np.allclose, shown["fold"](*case), both(*case)))


def test_the_hidden_inputs_hold_an_exact_tie():
    assert any(0 in lesson.decision_values(*case) for case in lesson.cases("predict"))


def test_own_numbers_are_balanced_varied_and_defeat_every_mistake():
    seen = set()
    for student in range(500):
        numbers = X, y, lam, theta0, x = lesson.own("my_value", student)
        value = lesson.my_value(*numbers)
        assert value == (lam * y) @ pairwise.polynomial_kernel(X, [x], **QUADRATIC)[:, 0] + theta0
        assert lam @ y == 0
        assert all(abs(mistake(*numbers) - value) >= 0.5 for mistake in lesson.my_value.mistakes)
        seen.add(repr(numbers))
    assert len(seen) > 400


def test_own_numbers_never_change():
    assert [np.asarray(part).tolist() for part in lesson.own("my_value", " S001")] == [
        [[-1, -1], [1, 1], [-1, 1]],
        [-1, 1, -1],
        [2, 3, 1],
        2.5,
        [1, 2],
    ]


def fold_without_repeats(X, y, lam, theta0):
    X, first = np.unique(X, axis=0, return_index=True)
    return lesson.fold(X, y[first], lam[first], theta0)


@pytest.mark.parametrize(
    ("name", "answer"),
    [
        ("predict", lambda *case: lesson.labels(lesson.decision_values(*case).round(3))),
        ("predict", lambda *case: lesson.labels(lesson.decision_values(*case) + 1e-6)),
        ("predict", lambda kernel, X, y, lam, *rest: lesson.predict(kernel, X, y, lam * (lam > 1e-5), *rest)),
        ("decision_values", lambda kernel, X, y, lam, *rest: lesson.decision_values(kernel, X, y, lam.round(5), *rest)),
        ("fold", lambda X, y, lam, theta0: lesson.fold(X, y, lam * (lam > 1e-5), theta0)),
        ("fold", fold_without_repeats),
    ],
)
def test_guards_fuzzy_comparisons_and_dropped_repeats_lose_marks(name, answer):
    assert never_passes("kernel_svm", name, answer)


def test_a_tie_found_with_isclose_keeps_its_marks():
    def answer(*case):
        values = lesson.decision_values(*case)
        return np.where((values > 0) | np.isclose(values, 0), 1, -1)

    assert always_passes("kernel_svm", "predict", answer)


def test_small_edits_lose_marks():
    # Dividing by a label of ±1 is the same as multiplying by it.
    assert surviving_edits("kernel_svm") == {
        "decision_values: return likeness @ (lam / y) + theta0",
        "fold: weighted = X.T * (lam / y)",
    }
