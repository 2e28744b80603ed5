import numpy as np
import pytest
from edits import surviving_edits
from overlooking import always_passes, lucky_rows, never_passes
from references import reference
from sklearn.metrics import pairwise
from sklearn.preprocessing import PolynomialFeatures

lesson = reference("kernel_trick")


def test_both_roads_give_25():
    x, z = lesson.phi(np.array(lesson.PAIR))
    assert np.allclose(x, [1, 4, 2 * np.sqrt(2)])
    assert np.allclose(x * z, lesson.answer("terms"))
    assert lesson.answer("terms").sum() == lesson.answer("kernel_value") == 25


def test_the_features_have_the_kernel_as_their_inner_product():
    for (X,) in lesson.cases("phi"):
        features = lesson.phi(X)
        assert np.allclose(features @ features.T, pairwise.polynomial_kernel(X, degree=2, gamma=1, coef0=0))


def test_the_count_of_features_agrees_with_scikit_learn():
    products = PolynomialFeatures((2, 2), include_bias=False).fit(np.zeros((1, 100)))
    assert lesson.answer("n_features") == products.n_output_features_ == 5050


def test_the_three_kernels_agree_with_scikit_learn():
    for x, z in lesson.cases("linear_kernel"):
        assert np.allclose(lesson.linear_kernel(x, z), pairwise.linear_kernel([x], [z]))
    for x, z, degree, c in lesson.cases("polynomial_kernel"):
        expected = pairwise.polynomial_kernel([x], [z], degree=degree, gamma=1, coef0=c)
        assert np.allclose(lesson.polynomial_kernel(x, z, degree, c), expected)
    for x, z, gamma in lesson.cases("rbf_kernel"):
        assert np.allclose(lesson.rbf_kernel(x, z, gamma), pairwise.rbf_kernel([x], [z], gamma=gamma))


def test_the_subset_kernel_is_the_inner_product_of_scikit_learns_interactions():
    for x, z, a in lesson.cases("subset_kernel"):
        if len(x) < 10:
            first, second = PolynomialFeatures(len(x), interaction_only=True).fit_transform([a * x, a * z])
            assert len(first) == 2 ** len(x)
            assert np.isclose(lesson.subset_kernel(x, z, a), first @ second)


def test_the_subset_kernel_needs_the_short_road_and_every_coordinate():
    assert max(len(x) for x, _, _ in lesson.cases("subset_kernel")) == 60
    assert lucky_rows("kernel_trick", "subset_kernel", "x z") == {}


def test_distant_points_have_perpendicular_features_of_length_one():
    assert np.allclose(pairwise.rbf_kernel([[0, 0], [30, 40]]), np.eye(2))
    assert lesson.far_apart() == "b"


@pytest.mark.parametrize(
    ("name", "answer"),
    [
        ("phi", lambda X: lesson.phi(X).clip(-1000, 1000)),
        ("linear_kernel", lambda x, z: np.unique(x * z).sum()),
        ("polynomial_kernel", lambda *case: np.clip(lesson.polynomial_kernel(*case), -1e10, 1e10)),
        ("rbf_kernel", lambda x, z, gamma: lesson.rbf_kernel(x, z, max(gamma, 1e-3))),
        ("rbf_kernel", lambda x, z, gamma: np.exp(-gamma * (np.sum((x - z) ** 2) + 1e-6))),
        ("subset_kernel", lambda x, z, a: np.prod(1 + a**2 * np.unique(x * z))),
    ],
)
def test_guards_fuzzy_comparisons_and_dropped_repeats_lose_marks(name, answer):
    assert never_passes("kernel_trick", name, answer)


def test_a_customary_guard_on_the_distance_keeps_its_marks():
    def answer(x, z, gamma):
        return np.exp(-gamma * (np.sum((x - z) ** 2) + 1e-8))

    assert always_passes("kernel_trick", "rbf_kernel", answer)


def test_small_edits_lose_marks():
    assert surviving_edits("kernel_trick") == set()
