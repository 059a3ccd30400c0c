"""Family searches, and the ridges and limits that they run into."""

import os

import numpy as np
import pandas as pd
import pytest

import lssfit
from lssfit.progress import unreported
from lssfit.studies.parallel import map_on_cores

CONSTANT = {"mu": "y ~ 1"}


def search(y, **options):
    return lssfit.search_families(pd.DataFrame({"y": y}), **{"formulas": CONSTANT} | options)


def left_out(found):
    return {name for name, error in found.failures.items() if error.code == "not_comparable"}


def test_each_family_gets_its_own_fit_and_the_penalty_decides(rng):
    x = rng.uniform(0, 1, 600)
    frame = pd.DataFrame({"x": x, "y": lssfit.distribution("GG", mu=1, sigma=0.4, nu=0.4).sample(600) * np.exp(x)})
    formulas, names = {"mu": "y ~ x", "sigma": "~ x"}, ["NO", "GA", "GG", "EXP", "BE"]
    found = lssfit.search_families(frame, formulas=formulas, families=names, penalty=0)
    assert found.ranking.index.tolist() == ["GG", "GA", "NO", "EXP"] and found.best.summary.family == "GG"
    assert found.ranking.aic["GA"] == lssfit.fit(frame, family="GA", formulas=formulas).summary.aic
    assert (found.ranking.df["EXP"], found.failures["BE"].code) == (2, "outside_support")
    assert lssfit.search_families(frame, formulas=formulas, families=names, penalty=30).ranking.index[0] == "GA"


def test_all_families_use_the_same_rows(rng):
    frame = pd.DataFrame({"y": rng.normal(size=200), "z": np.where(np.arange(200) < 50, np.nan, rng.normal(size=200))})
    found = lssfit.search_families(frame, formulas={"mu": "y ~ 1", "nu": "~ z"}, families=["NO", "TF"], penalty=50)
    assert (found.best.summary.family, found.best.summary.n) == ("NO", 150)


def test_a_density_is_never_ranked_against_a_probability(rng):
    counts, names = rng.poisson(rng.gamma(3, 1, 400)), ["NO", "GA", "ZAGA", "PO", "NBI"]
    found = search(counts, families=names)
    assert (found.ranking.index.tolist(), left_out(found)) == (["NBI", "PO"], {"NO", "ZAGA"})
    assert "`resolution`" in found.failures["NO"].detail
    rounded = search(counts, families=names, resolution=1)
    assert (set(rounded.ranking.index), rounded.ranking.aic["NBI"]) == (set(names), found.ranking.aic["NBI"])
    assert left_out(search(counts + 100, families=names)) == {"PO", "NBI"}

    shares = np.where(rng.random(400) < 0.1, 0, rng.beta(2, 3, 400))
    assert left_out(search(shares, families=["NO", "BEINF", "ZAGA"])) == {"NO"}
    assert left_out(search(shares[shares > 0], families=["NO", "BEINF", "ZAGA"])) == set()


def test_left_to_itself_it_takes_the_families_that_suit(rng):
    scores = search(100 * rng.beta(2, 5, 150), response_range=[0, 100])
    assert {"BE", "GB1", "GA", "NO"} < set(scores.ranking.index) and scores.ranking.index[0] not in ("NO", "RG")
    assert not {"BEINF", "ZAGA", "PO", "ST3C", "PARETO1o"} & {*scores.ranking.index, *scores.failures}
    assert "ZAP" not in search(np.arange(100) % 5 + 1).ranking.index
    trials = pd.DataFrame({"y": rng.binomial(9, rng.beta(1, 1, 200)), "n": 9})
    assert len(lssfit.search_families(trials, formulas=CONSTANT, trials="n").ranking) == 7
    assert search(rng.choice(list("abcd"), 50)).ranking.index.tolist() == ["MN4"]


@pytest.mark.parametrize(
    ("options", "mentions"),
    [
        ({"families": ["NO", "GAA"]}, "Did you mean 'GA'?"),
        ({"families": ["NO", "TF"], "formulas": {"mu": "y ~ 1", "nu": "~ x"}}, "no column 'x'"),
        ({"families": ["NO"], "fixed": {"nu": 1}}, "parameters of NO are"),
        ({"families": ["GA", "BE"]}, "only numbers above 0"),
        ({"families": ["NO", "LO"], "formulas": {"mu": "I(0 * y) ~ 1"}}, "None could be fitted"),
    ],
)
def test_what_is_wrong_for_all_is_refused(options, mentions):
    with pytest.raises(lssfit.LssfitError) as refusal:
        search([-1.5, 2, 3, 5], **options)
    assert mentions in refusal.value.detail


@pytest.mark.parametrize(
    ("law", "family", "limit", "runs_off"),
    [
        (("LOGNO2", {"mu": 1, "sigma": 0.5}), "GB2", "GG", ""),
        (("NO", {"mu": 0, "sigma": 1}), "EGB2", "NO", ""),
        (("GU", {"mu": 0, "sigma": 1}), "exGAUS", "NO", "nu runs to 0"),
        (("EXP", {"mu": 1}), "SN1", "SN2", "nu runs to infinity"),
        (("EXP", {"mu": 1}), "ST2", "ST3", "nu runs to infinity"),
        (("EXP", {"mu": 1}), "SEP3", "EXP", "nu runs to infinity"),
        (("EXP", {"mu": 1}), "exGAUS", "EXP", "sigma runs to 0"),
        (("BE", {"mu": 0.5, "sigma": 0.4}), "BEINF", "BE", "tau runs to 0"),
        (("BI", {"mu": 0.5, "trials": 9}), "ZIBNB", "PO", "tau runs to 0"),
        (("BE", {"mu": 0.5, "sigma": 0.3}), "BCTo", "BCCGo", "tau runs to infinity"),
    ],
)
def test_a_family_does_as_well_as_its_limit_and_says_so(law, family, limit, runs_off):
    ranking = search(lssfit.distribution(law[0], **law[1]).sample(500, seed=3), families=[family, limit]).ranking
    assert ranking.deviance[family] < ranking.deviance[limit] + 0.05
    assert runs_off in ranking.warnings[family]


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(("family", "shape"), [("SN2", 3.5), ("SN1", 10), ("PE", 6)])
def test_a_limit_that_was_tried_and_is_lower_leaves_no_warning(family, shape, seed):
    frame = pd.DataFrame({"y": lssfit.distribution(family, mu=0, sigma=1, nu=shape).sample(1500, seed)})
    summary = lssfit.fit(frame, family=family, formulas=CONSTANT).summary
    assert summary.warnings == [] and all(own.std_error for (own,) in summary.coefficients.values())


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_helpers_share_the_work_and_pass_on_their_faults():
    parent, (taken, taking) = os.getpid(), os.pipe()

    def work(fault):
        """This process waits until a helper has taken an item."""
        if os.getpid() == parent:
            return os.read(taken, 1) and "parent"
        os.write(taking, b"..")
        return fault() if fault else "helper"

    assert "helper" in map_on_cores(work, [None, None], 2, unreported)
    for fault, error in ((lambda: 1 / 0, ZeroDivisionError), (lambda: os._exit(9), MemoryError)):
        os.read(taken, 9)
        with pytest.raises(error):
            map_on_cores(work, [fault, fault], 2, unreported)
