"""A model file from elsewhere opens, or is refused by name. It never reaches a kernel with the wrong sizes."""

import json
from pathlib import Path

import pytest

import lssfit

SAVED, WITH_TERMS = (
    json.loads((Path(__file__).parents[1] / "data" / name).read_text(encoding="utf-8"))
    for name in ("model-format-1.json", "model-format-1-terms.json")
)
TEXT = json.dumps(SAVED["model"])


def places(node, path=()):
    yield path
    if isinstance(node, dict | list):
        for step in node if isinstance(node, dict) else range(min(len(node), 1 if path == ("covariance",) else 5)):
            yield from places(node[step], (*path, step))


def damaged_versions(value):
    if isinstance(value, list):
        return [[], value[1:], value + value[:1], value[::-1]]
    if isinstance(value, dict):
        return [{}, *({name: own for name, own in value.items() if name != gone} for gone in value)]
    if isinstance(value, str):
        return ["", "other", "pb(age)", "1"]
    return [not value] if isinstance(value, bool) else [None, 0, -1, 7, 10**12, 1e308, -1e308, 5e-324]


def outcomes_of_damage(saved, paths):
    outcomes, text = set(), json.dumps(saved["model"])
    for *parents, last in paths:
        document = parent = json.loads(text)
        for step in parents:
            parent = parent[step]
        for value in damaged_versions(parent[last]):
            parent[last] = value
            try:
                model = lssfit.Model.from_json(json.dumps(document))
            except lssfit.DataError as error:
                outcomes.add(error.code)
            else:
                outcomes.add(len(model.predict(saved["rows"][:1], quantiles=[0.5])))
    return outcomes


def test_no_damage_to_one_place_crashes_the_scorer():
    paths = [path for path in places(SAVED["model"]) if path and path[0] != "summary"]
    assert outcomes_of_damage(SAVED, paths) == {"invalid_model", "newer_model", 1}


@pytest.mark.parametrize("saved", WITH_TERMS)
def test_saved_terms_and_trees_score_as_they_did_and_survive_damage(saved):
    model = lssfit.Model.from_json(json.dumps(saved["model"]))
    assert model.predict(saved["rows"])["log_density"].tolist() == pytest.approx(saved["log_density"], rel=1e-9)
    layout = places(saved["model"]["predictors"]["mu"]["layout"], ("predictors", "mu", "layout"))
    assert outcomes_of_damage(saved, layout) == {"invalid_model", 1}


@pytest.mark.parametrize(
    ("old", "new", "mentions"),
    [
        ('"format": 1', '"format": 2', "Upgrade lssfit"),
        ('"format": 1,', "", "not an exported model"),
        ('"intervals": 10', '"intervals": 11', "coefficients of 'pb(age)'"),
        ('"levels": ["a", ', '"levels": ["a", "z", ', "coefficients of 'random(clinic)'"),
        ('"levels": ["f", "m"]', '"levels": ["f", "m", "x"]', "coefficients do not match"),
        ('"tau": 10.0', '"tau": NaN', "NaN"),
        ('"lowest": 1.14', '"lowest": "NaN"', "lowest"),
        ('"family": "BCTo"', '"family": "BTCo"', "no family"),
        ('"response": "bmi"', '"response": "__import__(os)"', "no function"),
    ],
)
def test_the_refusal_names_the_cause(old, new, mentions):
    with pytest.raises(lssfit.DataError) as refusal:
        lssfit.Model.from_json(TEXT.replace(old, new))
    assert mentions in refusal.value.detail
