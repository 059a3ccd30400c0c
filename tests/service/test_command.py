"""`lssfit fit` and `lssfit predict`. Most tests call them in this process, which saves the imports."""

import fcntl
import io
import json
import os
import pty
import shlex
import signal
import struct
import subprocess
import sys
import termios
from pathlib import Path

import pandas as pd
import pytest

import lssfit
from app import cli
from app.cli import fitting, outputs
from lssfit.examples import growth
from lssfit.model.spec import ModelSpec
from lssfit.tables.options import ReadOptions

pytestmark = pytest.mark.embedded
DATA = growth()[:400].assign(w=2, low=lambda own: (own.bmi < 14).astype(int))
LINE = "fit data.csv --family NO --mu 'bmi ~ age'"


@pytest.fixture
def run(tmp_path, monkeypatch, capfd):
    """Returns the exit code, and what was printed to each stream."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(signal, "signal", lambda *_: None)
    DATA.to_csv("data.csv", index=False)

    def ran(line):
        words, code = shlex.split(line), 0
        try:
            options = cli._parser(words[:1]).parse_args(words)
            cli._handler(options)(options)
        except SystemExit as end:
            code = end.code
        return code, *capfd.readouterr()

    return ran


def test_a_fit_its_files_and_its_predictions_are_the_librarys(run):
    line = "fit data.csv --family BCCGo --mu 'bmi ~ pb(age) + sex' --sigma '~ age' --model m.json --report r.html"
    wanted = lssfit.fit(DATA, family="BCCGo", formulas={"mu": "bmi ~ pb(age) + sex", "sigma": "~ age"})
    code, printed, errors = run(line)
    assert (code, errors) == (0, "") and f"AIC {wanted.summary.aic:.2f}" in printed
    assert "BCCGo model of bmi" in Path("r.html").read_text()

    Path("new.csv").write_text("id;age;sex;bmi\n=A1;7,5;f;16,5\nB2;70,5;m;20\n")
    code, printed, errors = run("predict m.json new.csv --quantiles 0.03 0.97 --cdf-at 20 --confidence 0.9")
    assert code == 0 and "1 of 2 rows could not be scored" in errors
    scored, asked = pd.read_csv(io.StringIO(printed)), {"quantiles": [0.03, 0.97], "cdf_at": [20], "confidence": 0.9}
    row = wanted.predict([{"age": 7.5, "sex": "f", "bmi": 16.5}], **asked).iloc[0].dropna()
    assert scored.loc[0, row.index].tolist() == pytest.approx(row.tolist())
    assert "extrapolate" in scored.error[1] and scored.id.tolist() == ["'=A1", "B2"]

    assert run("predict m.json new.csv --extrapolate --keep id --output out.parquet") == (0, "", "")
    assert list(pd.read_parquet("out.parquet").dropna(axis="columns"))[:3] == ["row", "id", "mu"]
    Path("other.csv").write_text("height\n120\n")
    Path("old.csv").write_text("age,sex\n70,f\n")
    for name, wanted in (("other.csv", 2), ("old.csv", 1)):
        code, printed, errors = run(f"predict m.json {name}")
        assert (code, printed, "'age'" in errors) == (wanted, "", True)


def test_every_field_has_an_option(run):
    described = run("fit --help")[1]
    names = (ModelSpec.model_fields | ReadOptions.model_fields).keys() - {"formulas"}
    assert [name for name in names if f"--{name.replace('_', '-')} " not in described] == []


@pytest.mark.parametrize(
    ("words", "fields"),
    [
        (
            "--family TF --fixed nu=5 --links mu=log --weights w --where sex=f --seed 3 --censoring left=low",
            {"family": "TF", "fixed": {"nu": 5}, "links": {"mu": "log"}, "weights": "w", "where": {"sex": "f"}}
            | {"seed": 3, "censoring": {"left": "low"}},
        ),
        (
            """--family NO --truncation lower=-1 --truncation '{"upper": 99}' --resolution 0.1""",
            {"family": "NO", "truncation": {"lower": -1, "upper": 99}, "resolution": 0.1},
        ),
        ("--family NO --estimator lasso", {"family": "NO", "estimator": {"kind": "lasso"}}),
        ("--family NO --estimator boosting steps=9", {"family": "NO", "estimator": {"kind": "boosting", "steps": 9}}),
        ("--family BE --response-range -1 99", {"family": "BE", "response_range": [-1, 99]}),
        ("""--mixture 'families=["NO", "GA"]' starts=2""", {"mixture": {"families": ["NO", "GA"], "starts": 2}}),
    ],
)
def test_options_become_the_fields_of_the_request(run, words, fields):
    code, printed, _ = run(f"fit data.csv --mu 'bmi ~ age' --model m.json {words}")
    wanted = lssfit.fit(DATA, formulas={"mu": "bmi ~ age"}, **fields)
    assert lssfit.Model.from_json(Path("m.json").read_text()).stored.spec == wanted.stored.spec
    assert code == 0 and f"deviance {wanted.summary.deviance:.2f}" in printed and "(Intercept)" in printed


def test_a_search_as_json(run):
    found = json.loads(run("fit data.csv --mu 'bmi ~ age' --families NO GA BE --penalty 3 --cores 1 --json")[1])
    assert [own["name"] for own in found["ranking"] + found["failures"]] == ["GA", "NO", "BE"]
    assert found["ranking"][0]["gaic"] == pytest.approx(found["deviance"] + 9)


@pytest.mark.parametrize(
    ("line", "code", "message"),
    [
        ("fit data.csv --family NO --mu 'bmi ~ agee'", 2, "Did you mean 'age'?"),
        (f"{LINE} --fixed sigma=wide", 2, "--fixed sigma: Input should be a valid number"),
        (f"{LINE} --fixed sigma", 2, "neither NAME=VALUE"),
        (f"{LINE} --fixed sigma=1 sigma=2", 2, "twice"),
        (f"{LINE} --truncation lowr=1", 2, "--truncation lowr: There is no such name"),
        (f"{LINE} --mixture '{{components'", 2, "not valid JSON"),
        (f"{LINE} --penalty 3", 2, "ranks families"),
        ("fit absent.csv --family NO --mu 'bmi ~ age'", 1, "absent.csv: No such file"),
        ("fit data.csv --family BE --mu 'bmi ~ age'", 1, "Row 1 has"),
        ("fit data.csv --family NO --mu 'I(2 * age + 0 * w) ~ age'", 3, "unbounded"),
        ("predict data.csv data.csv", 1, "JSON"),
        ("predict m.json data.csv --quantiles 97", 2, "0.97"),
        ("predict m.json data.csv --output out.xlsx", 2, ".csv or .parquet"),
    ],
)
def test_a_failure_names_its_cause_and_has_its_code(run, line, code, message):
    ended, printed, errors = run(line)
    assert (ended, printed) == (code, "") and message in errors


def test_no_file_is_lost(run):
    Path("old.json").write_text("old")
    Path("old.json").chmod(0o600)
    os.symlink("data.csv", "soft.csv")
    os.link("data.csv", "hard.csv")
    before = {own: own.read_bytes() for own in Path().iterdir()}
    for line, message in (
        *((f"{LINE} --force --report {name}", "is an input") for name in ("./data.csv", "soft.csv", "hard.csv")),
        ("predict old.json data.csv --force --output soft.csv", "is an input"),
        (f"{LINE} --model new.json --report old.json", "--force"),
        (f"{LINE} --force --model new.json --report ./new.json", "two outputs"),
        (f"{LINE} --model nowhere/m.json", "folder is missing"),
        (f"{LINE} --force --model .", "a folder"),
        (f"{LINE} --force --model old.json --weights absent", "absent"),
    ):
        code, _, errors = run(line)
        assert code and message in errors and {own: own.read_bytes() for own in Path().iterdir()} == before, line
    assert run(f"{LINE} --force --model old.json")[0] == 0
    assert lssfit.Model.from_json(Path("old.json").read_text()) and Path("old.json").stat().st_mode & 0o777 == 0o600


def test_nor_one_that_appears_meanwhile_or_is_replaced_on_a_full_disk(run, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(fitting, "check_outputs", lambda *_, **__: Path("m.json").write_text("another's"))
    assert "m.json: File exists" in run(f"{LINE} --model m.json")[2]
    monkeypatch.setattr(outputs.os, "fsync", full)
    code, printed, errors = run(f"{LINE} --model m.json --force")
    assert code == 1 and "m.json: No space" in errors and "AIC" in printed
    assert Path("m.json").read_text() == "another's" and sorted(os.listdir()) == ["data.csv", "m.json"]


def test_cells_cannot_steer_the_terminal(run):
    DATA.replace({"m": "m\x1b[2J"}).to_csv("data.csv", index=False)
    assert r"sex[m\x1b[2J]" in run("fit data.csv --family NO --mu 'bmi ~ sex'")[1]


def test_a_search_of_standard_input_shows_a_bar_on_a_terminal_and_loads_no_more_than_it_needs():
    screen, terminal = pty.openpty()
    fcntl.ioctl(terminal, termios.TIOCSWINSZ, struct.pack("4H", 24, 80, 0, 0))
    code = (
        "import sys, app.cli, app.cli.terminal as own; own._SECONDS_BEFORE_A_BAR = 0; app.cli.main();"
        " print(*sys.modules.keys() & {'pandas', 'matplotlib', 'sklearn', 'fastapi', 'sqlalchemy'})"
    )
    command = [sys.executable, "-c", code, "fit", "-", "--mu", "bmi ~ age", "--families", "NO", "GA"]
    printed = subprocess.check_output(command, input=DATA.to_csv(index=False), stderr=terminal, text=True)
    shown = os.read(screen, 10_000)
    os.close(terminal)
    os.close(screen)
    assert b"Fitting   0%|" in shown and printed.splitlines()[1].startswith("GA ") and printed.splitlines()[-1] == ""
