import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import lssfit
from lssfit.formula.parser import parse_expression
from lssfit.model.plan import plan
from lssfit.model.spec import ModelSpec


@pytest.fixture(scope="module")
def frame():
    rng = np.random.default_rng(1)
    numbers = {name: rng.uniform(1, 3, 120) for name in ("y", "x", "z", "body mass")}
    labels = {"a": rng.choice(["m", "f"], 120), "b": rng.choice(["Low", "high", "mid"], 120)}
    return pd.DataFrame({**numbers, **labels, "visit": rng.choice([2, 10, 1], 120)})


def fit(frame, formula):
    return lssfit.fit(frame, family="NO", formulas={"mu": formula})


@pytest.mark.parametrize(
    ("right", "names"),
    [
        ("x + a", "1 x a[m]"),
        ("b", "1 b[Low] b[mid]"),
        ("factor(visit)", "1 factor(visit)[2] factor(visit)[10]"),
        ("x * a", "1 x a[m] x:a[m]"),
        ("x:a + z", "1 z x:a[f] x:a[m]"),
        ("a * b", "1 a[m] b[Low] b[mid] a[m]:b[Low] a[m]:b[mid]"),
        ("a + a:b", "1 a[m] a[f]:b[Low] a[m]:b[Low] a[f]:b[mid] a[m]:b[mid]"),
        ("0 + a + b", "a[f] a[m] b[Low] b[mid]"),
        ("x - 1", "x"),
        ("-1 + x", "x"),
        ("(x + z + a)^2 - z:a", "1 x z a[m] x:z x:a[m]"),
        (". - b - visit - `body mass`", "1 x z a[m]"),
        ("x + x + z:x + x:z", "1 x x:z"),
        ("I(x**2) + log( z )", "1 I(x^2) log(z)"),
        ("x + offset(z)", "1 x"),
        ("0 + pb(x)", "1 pb(x)"),
        ("pb(x) + a + x:a", "1 pb(x) a[m] a[m]:x"),
        ("x + random(b)", "1 x"),
    ],
)
def test_columns_and_their_names(frame, right, names):
    found = [c.name.replace("(Intercept)", "1") for c in fit(frame, f"y ~ {right}").summary.coefficients["mu"]]
    assert found == names.split()


def test_a_backticked_column_goes_by_its_name(frame):
    assert fit(frame, "y ~ `body mass`").summary.coefficients["mu"][1].name == "body mass"


@pytest.mark.parametrize("right", ["a:b", "0 + a:b", "b + a:b"])
def test_every_way_to_write_cell_means_gives_them(frame, right):
    assert_allclose(fit(frame, f"y ~ {right}").predict(frame)["mean"], frame.groupby(["a", "b"]).y.transform("mean"))


@pytest.mark.parametrize(
    ("expression", "values"),
    [
        ("I(-x^2)", lambda x, z: -(x**2)),
        ("I(2^-x^2)", lambda x, z: 2 ** -(x**2)),
        ("I(x - z - 1/x/z * 3)", lambda x, z: x - z - 1 / x / z * 3),
        ("sqrt(abs(exp(x) - 1e1))", lambda x, z: np.sqrt(np.abs(np.exp(x) - 10))),
    ],
)
def test_arithmetic(frame, expression, values):
    slope = np.polyfit(values(frame.x, frame.z), frame.y, 1)[0]
    assert fit(frame, f"y ~ {expression}").summary.coefficients["mu"][1].estimate == pytest.approx(slope)


def test_a_transformed_response_is_reported_on_its_own_scale(frame):
    row = fit(frame, "log(y) ~ 1").predict([{"y": np.exp(np.log(frame.y).mean())}]).iloc[0]
    assert (row["mean"], row.z_score) == pytest.approx((np.log(frame.y).mean(), 0), abs=1e-9)


def test_poly_is_orthonormal_with_positive_leading_terms(frame):
    q, r = np.linalg.qr(np.vander(frame.x, 4, increasing=True))
    wanted = (q * np.sign(r.diagonal()))[:, 1:].T @ frame.y
    assert_allclose([c.estimate for c in fit(frame, "y ~ poly(x, 3)").summary.coefficients["mu"][1:]], wanted)


def test_ns_spans_the_natural_splines(frame):
    knots = np.quantile(frame.x, [0, 0.25, 0.5, 0.75, 1])

    def basis(x):
        d = [(np.maximum(x - k, 0) ** 3 - np.maximum(x - knots[-1], 0) ** 3) / (knots[-1] - k) for k in knots[:-1]]
        return np.column_stack([np.ones_like(x), x, *(part - d[-1] for part in d[:-1])])

    x = np.array([-1, 1.4, 2.2, 6])
    found = fit(frame, "y ~ ns(x, df = 4)").predict(pd.DataFrame({"x": x}))
    assert_allclose(found["mean"], basis(x) @ np.linalg.lstsq(basis(frame.x.to_numpy()), frame.y)[0])
    assert found.warnings.notna().tolist() == [True, False, False, True]


@pytest.mark.parametrize(
    ("formula", "code", "mentions"),
    [
        ("y ~ x +", "formula_syntax", "found the end"),
        ("y ~ body mass", "formula_syntax", "backticks"),
        ("y x", "formula_syntax", "expected '~'"),
        ("y ~ __import__('os')", "formula_syntax", "character 16"),
        ("~ x", "no_response", "response"),
        ("y ~ vist", "unknown_column", "Did you mean 'visit'?"),
        ("y ~ . - X", "unknown_column", "Did you mean 'x'?"),
        ("y ~ pbb(x)", "unknown_function", "Did you mean 'pb'?"),
        ("y ~ x^2", "invalid_term", "I(x^2)"),
        ("y ~ 2 * x", "invalid_term", "I("),
        ("y ~ x * 1", "invalid_term", "I("),
        ("y ~ x / z", "invalid_term", "I(x/z)"),
        ("y ~ a:pb(x)", "invalid_term", "interaction"),
        ("y ~ log(pb(x))", "invalid_term", "term of its own"),
        ("y ~ log(x, 2)", "invalid_term", "one argument"),
        ("y ~ pb(x, lambda = 2)", "invalid_term", "pb(x, df = 3, by = z)"),
        ("y ~ poly(x, 2.5)", "invalid_term", "whole number"),
        ("y ~ log(y)", "invalid_term", "response"),
        ("y ~ 0", "invalid_term", "empty"),
        ("y ~ log(a)", "not_a_number", "'a'"),
        ("a ~ x", "not_a_number", "'a'"),
        ("y ~ log(visit - 1)", "not_finite", "log(visit - 1)"),
        ("y ~ x + z + I(x - 2 * z)", "redundant_term", "'I(x - 2 * z)' is an exact combination of 'x', 'z'"),
        ("y ~ x + pb(x)", "redundant_term", "'pb(x)'"),
        ("y ~ a + factor(a)", "redundant_term", "factor(a)"),
        ("y ~ pb(I(x - x))", "redundant_term", "same value"),
        ("y ~ b + random(b)", "redundant_term", "random(b)"),
        ("y ~ random(b) + random(factor(b))", "redundant_term", "same groups"),
        ("y ~ poly(visit, 3)", "too_few_values", "4 distinct values"),
        ("y ~ pb(visit, df = 4)", "too_few_values", "pb(visit, df = 4)"),
        ("y ~ factor(x) + z", "too_few_rows", "121 coefficients"),
        ("y ~ factor(x):factor(z)", "formula_too_large", "columns"),
        ("y ~ " + "(" * 40 + "x" + ")" * 40, "formula_too_large", "nested"),
        ("y ~ " + "x + " * 6000 + "x", "formula_too_large", "characters"),
        ("y ~ " + " * ".join(f"I(x^{k})" for k in range(40)), "formula_too_large", "terms"),
    ],
    ids=lambda value: value[:30],
)
def test_refusals_name_the_cause(frame, formula, code, mentions):
    with pytest.raises(lssfit.LssfitError) as refusal:
        fit(frame, formula)
    assert (refusal.value.code, mentions in refusal.value.detail) == (code, True), refusal.value.detail


PIECES = ["x", "a", "`q`", "1", "0", "2", ".", " ", *"+-*/:^(),=~`", "pb(", "I(", "log(", "random(", "df", "1e999"]


@given(st.lists(st.lists(st.sampled_from(PIECES), max_size=8).map("".join), min_size=30, max_size=30))
def test_any_text_is_planned_or_refused(texts):
    for text in texts:
        try:
            planned = plan(ModelSpec(family="NO", formulas={"mu": f"y ~ {text}"}), dict.fromkeys("yxaq", "numeric"))
        except lssfit.SpecError as error:
            assert error.detail.endswith((".", "?"))
        else:
            assert all(parse_expression(v.argument.text) == v.argument for v in planned.variables)


def test_names_survive_storage_whatever_they_hold(frame):
    name = "a`b\\c ~ <script>"
    model = fit(frame.rename(columns={"x": name}), r"y ~ `a\`b\\c ~ <script>`")
    restored = lssfit.Model.from_json(model.to_json())
    assert restored.predict([{name: 2}])["mean"][0] == fit(frame, "y ~ x").predict([{"x": 2}])["mean"][0]
