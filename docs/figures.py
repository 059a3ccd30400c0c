"""Draws the README's figures into the folder that is given, or else docs/figures."""

import sys
from pathlib import Path

import lssfit
from lssfit.examples import growth

children = growth()
smooth = {"mu": "bmi ~ pb(age)", "sigma": "~ pb(age)", "nu": "~ pb(age)", "tau": "~ pb(age)"}
model = lssfit.fit(children, family="BCT", formulas=smooth)
folder = Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).parent / "figures"
for name in ("centiles", "worm"):
    (folder / f"{name}.png").write_bytes(model.plot(name, children).image("png"))
