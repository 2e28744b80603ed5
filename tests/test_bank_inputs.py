"""The arguments that students' functions are given: real numbers are floats, and no item can be overlooked."""

import inspect
from functools import partial, wraps

import numpy as np
import pytest
from matplotlib import pyplot
from overlooking import SECRETS, exercise, keys, lucky, lucky_rows

from mlbank.course.folders import BANK, Course
from mlbank.course.notebook import read_cells
from mlbank.exercise import Withheld
from mlbank.judge.trusted import answer_in

COURSE = Course(BANK)
NAMES = COURSE.assignments()


def functions(name):
    return {q.name: q for q in exercise(name).questions.values() if q.kind == "function"}


def cells(name, *roles):
    return [cell for cell in read_cells(COURSE.folder("source", name) / f"{name}.ipynb") if cell.role in roles]


def parameters(question):
    return list(inspect.signature(question.reference).parameters)


# Real numbers are floats.


def mistyped(question, arguments):
    """The parameters that are not given floats, unless the reference declares an int or a generator.

    A single label is a Python int, which may serve as an index. An array of labels holds floats, so that
    `np.zeros_like(y)` can hold a real number for each point.
    """
    declared = inspect.get_annotations(question.reference)

    def fits(parameter, value):
        if declared.get(parameter) in (int, np.random.Generator):
            return type(value) is declared[parameter]
        return callable(value) or isinstance(value, Withheld) or np.asarray(value).dtype == float

    return {f"{question.name}: {parameter}" for parameter, value in arguments if not fits(parameter, value)}


@pytest.mark.parametrize("name", NAMES)
def test_hidden_inputs_and_examples_are_floats(name):
    for question in functions(name).values():
        hidden = [case for secret in SECRETS[:20] for case in exercise(name).drawn(question.name, secret).cases]
        for case in (*question.examples, *hidden):
            assert mistyped(question, zip(parameters(question), case, strict=False)) == set()


def watched(question, function):
    names = parameters(question)

    @wraps(function)
    def checked(*args, **kwargs):
        assert mistyped(question, [*zip(names, args, strict=False), *kwargs.items()]) == set()
        return function(*args, **kwargs)

    return checked


@pytest.mark.filterwarnings("ignore:FigureCanvasAgg is non-interactive")
@pytest.mark.parametrize("name", NAMES)
def test_visible_checks_and_pictures_pass_floats(name):
    pyplot.switch_backend("agg")
    namespace = {}
    for cell in cells(name, "given", "answer", "test", "picture", "free"):
        exec(cell.source.partition("### BEGIN HIDDEN TESTS")[0], namespace)
        pyplot.close("all")
        for question in functions(name).values():
            if cell.grade_id == f"{question.name}_answer":
                namespace[question.name] = watched(question, namespace[question.name])


# Right answers that fill an array like one of their arguments, or update one in place.


def gradient(X, y, theta):
    g = np.zeros_like(theta)
    for x, label in zip(X, y, strict=True):
        g += (label - 1 / (1 + np.exp(-theta @ x))) * x
    return g


def log_likelihood(X, y, theta):
    terms = np.zeros_like(y)
    for i, h in enumerate(1 / (1 + np.exp(-X @ theta))):
        terms[i] = np.log(h if y[i] == 1 else 1 - h)
    return terms.sum()


def numerical_gradient(f, theta, eps):
    slopes = np.zeros_like(theta)
    for j in range(len(theta)):
        nudge = np.zeros_like(theta)
        nudge[j] = eps
        slopes[j] = (f(theta + nudge) - f(theta - nudge)) / (2 * eps)
    return slopes


def weights(X, y, lam):
    theta = np.zeros_like(X[0])
    for i in range(len(X)):
        theta += lam[i] * y[i] * X[i]
    return theta


def changes(x, y, h, alpha):
    moves = np.zeros_like(x)
    for j in range(len(x)):
        moves[j] = alpha * (y - h) * x[j]
    return moves


def directions(x, y, h):
    return [-1, 1][y] * np.sign(x)


def sigmoid(z):
    z = np.asarray(z)
    g = np.zeros_like(z)
    g[z >= 0] = 1 / (1 + np.exp(-z[z >= 0]))
    g[z < 0] = np.exp(z[z < 0]) / (1 + np.exp(z[z < 0]))
    return g


def variance(predictions):
    total = np.zeros_like(predictions[0])
    for row in predictions:
        total += (row - predictions.mean(axis=0)) ** 2
    return total / len(predictions)


def ridge(X, y, penalty):
    A = X.T @ X
    A += penalty * np.eye(len(A))
    return np.linalg.solve(A, X.T @ y)


def slack(X, y, theta, theta0):
    xi = np.zeros_like(y)
    for i in range(len(y)):
        xi[i] = max(0, 1 - y[i] * (theta @ X[i] + theta0))
    return xi


def ascent_step(X, y, theta, alpha):
    theta += alpha * gradient(X, y, theta)
    return theta


RIGHT = [
    ("bias_variance", variance),
    ("collinearity", ridge),
    ("dual", weights),
    ("gradient_ascent", ascent_step),
    ("gradient_ascent", gradient),
    ("gradient_ascent", log_likelihood),
    ("gradient_ascent", sigmoid),
    ("gradient_sign", changes),
    ("gradient_sign", directions),
    ("logistic_likelihood", gradient),
    ("logistic_likelihood", log_likelihood),
    ("logistic_likelihood", numerical_gradient),
    ("logistic_likelihood", sigmoid),
    ("sigmoid", sigmoid),
    ("single_update", sigmoid),
    ("slack", slack),
]


def model_answers(name):
    namespace = {}
    for cell in cells(name, "given", "answer"):
        exec(cell.source, namespace)
    return namespace


@pytest.mark.parametrize(("name", "answer"), RIGHT)
def test_accumulators_and_updates_in_place_pass(name, answer):
    namespace = model_answers(name) | {answer.__name__: answer}
    key, outcomes = answer_in(namespace, exercise(name), answer.__name__)
    assert key.passes(outcomes)
    practice = exercise(name).practice(answer.__name__)
    assert practice.passes(practice.run(answer))


# No item can be overlooked.

# For each question that reduces over the rows of its arguments, the parameters that share each kind of row.
ITEMS = {
    "bias_variance.bias_squared": ["predictions"],
    "bias_variance.expected_error": ["predictions"],
    "bias_variance.variance": ["predictions"],
    "collinearity.condition_number": ["X"],
    "collinearity.ridge": ["X y"],
    "double_descent.errors_at_size": ["X y", "X_test y_test"],
    "double_descent.min_norm_fit": ["X y"],
    "dual.is_allowed": ["y lam"],
    "dual.weights": ["X y lam"],
    "gaussian_likelihood.cost": ["X y"],
    "gaussian_likelihood.log_likelihood": ["X y"],
    "gradient_ascent.ascent_step": ["X y"],
    "gradient_ascent.gradient": ["X y"],
    "gradient_ascent.log_likelihood": ["X y"],
    "hard_margin.is_feasible": ["X y"],
    "hard_margin.margin_width": ["theta"],
    "kernel_svm.decision_values": ["X y lam"],
    "kernel_svm.predict": ["X y lam"],
    "kernel_svm.rbf_kernel": ["x z"],
    "kernel_trick.linear_kernel": ["x z"],
    "kernel_trick.polynomial_kernel": ["x z"],
    "kernel_trick.rbf_kernel": ["x z"],
    "lms.gradient": ["X y"],
    "lms.gradient_descent": ["X y"],
    "logistic_likelihood.gradient": ["X y"],
    "logistic_likelihood.log_likelihood": ["X y"],
    "normal_equation.normal_equation": ["X y"],
    "notation.cost": ["X y"],
    "soft_margin.best_line": ["X y"],
    "soft_margin.objective": ["X y"],
    "soft_margin.total_slack": ["X y"],
    "support_vectors.intercept": ["X y lam"],
}


@pytest.mark.parametrize(("where", "rows"), [(where, rows) for where in ITEMS for rows in ITEMS[where]])
def test_an_answer_that_overlooks_rows_fails(where, rows):
    name, question = where.split(".")
    assert lucky_rows(name, question, rows) == {}


# Each of these answers makes one of its reductions over only `some` of the items, and the others in full.


def range_of_some(some, y, lam, C):
    return some(lam).min() >= 0 and some(lam).max() <= C and abs(lam @ y) <= 1e-9


def floor_of_some(some, y, lam, C):
    return some(lam).min() >= 0 and lam.max() <= C and abs(lam @ y) <= 1e-9


def cap_of_some(some, y, lam, C):
    return lam.min() >= 0 and some(lam).max() <= C and abs(lam @ y) <= 1e-9


def balance_of_some(some, y, lam, C):
    return lam.min() >= 0 and lam.max() <= C and abs(some(lam * y).sum()) <= 1e-9


def some_positive_points(some, X, y, theta, theta0):
    scores = y * (X @ theta + theta0)
    return all(some(scores[y == 1]) >= 1) and all(scores[y == -1] >= 1)


def some_negative_points(some, X, y, theta, theta0):
    return some_positive_points(some, X, -y, -theta, -theta0)


def corner(some, K):
    return some(some(K).T).T


def some_eigenvalues(some, K, tol=1e-9):
    return np.allclose(K, K.T) and some(np.linalg.eigvals(K).real).min() >= -tol


def eigenvalues_of_a_corner(some, K, tol=1e-9):
    return np.allclose(K, K.T) and np.linalg.eigvalsh(corner(some, K)).min() >= -tol


def symmetry_of_a_corner(some, K, tol=1e-9):
    return np.allclose(corner(some, K), corner(some, K.T)) and np.linalg.eigvalsh(K).min() >= -tol


def symmetry_of_some_pairs(some, K, tol=1e-9):
    return np.allclose(some((K - K.T)[np.triu_indices(len(K), 1)]), 0) and np.linalg.eigvalsh(K).min() >= -tol


def largest_of_some(some, X):
    eigenvalues = np.linalg.eigvals(X.T @ X).real
    return some(eigenvalues).max() / eigenvalues.min()


def smallest_of_some(some, X):
    eigenvalues = np.linalg.eigvals(X.T @ X).real
    return eigenvalues.max() / some(eigenvalues).min()


def some_lines(some, X, y, thetas, theta0s, C):
    bills = (thetas**2).sum(axis=1) / 2 + C * np.maximum(0, 1 - y * (X @ thetas.T + theta0s).T).sum(axis=1)
    return min(some(range(len(bills))), key=lambda j: bills[j])


def some_free_points(some, X, y, lam, theta, C, tol):
    return some((y - X @ theta)[(lam > tol) & (lam < C - tol)]).mean()


def some_terms(some, G, y, lam):
    return some(lam).sum() - (lam * y) @ G @ (lam * y) / 2


def some_pairs(some, G, y, lam):
    return lam.sum() - some(lam * y) @ corner(some, G) @ some(lam * y) / 2


PARTIAL = [
    ("collinearity", "condition_number", largest_of_some),
    ("collinearity", "condition_number", smallest_of_some),
    ("dual", "dual_objective", some_pairs),
    ("dual", "dual_objective", some_terms),
    ("dual", "is_allowed", balance_of_some),
    ("dual", "is_allowed", cap_of_some),
    ("dual", "is_allowed", floor_of_some),
    ("dual", "is_allowed", range_of_some),
    ("hard_margin", "is_feasible", some_negative_points),
    ("hard_margin", "is_feasible", some_positive_points),
    ("mercer", "is_psd", eigenvalues_of_a_corner),
    ("mercer", "is_psd", some_eigenvalues),
    ("mercer", "is_psd", symmetry_of_a_corner),
    ("mercer", "is_psd", symmetry_of_some_pairs),
    ("soft_margin", "best_line", some_lines),
    ("support_vectors", "intercept", some_free_points),
]


@pytest.mark.parametrize(("name", "question", "answer"), PARTIAL)
def test_an_answer_that_overlooks_items_in_one_step_fails(name, question, answer):
    on_every_item = partial(answer, lambda items: items)
    assert all(key.passes(key.run(on_every_item)) for key in keys(name, question)[:5])
    assert lucky(name, question, lambda some: partial(answer, some)) == {}
