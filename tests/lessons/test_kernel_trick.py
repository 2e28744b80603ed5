import numpy as np
from edits import surviving_edits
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


def test_small_edits_lose_marks():
    assert surviving_edits("kernel_trick") == set()
