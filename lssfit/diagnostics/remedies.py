"""What to try next, for each way in which a model can fail to fit."""

from lssfit.families import find_family
from lssfit.fitting.mixture.parts import unlabelled
from lssfit.formula.codings import Factor
from lssfit.formula.syntax import Name
from lssfit.model.stored import StoredModel

# By the kind of support, for heavy tails, light tails and skewness: families from the simplest up.
_FAMILIES = {
    "real": (("TF", "ST3"), ("PE", "SHASHo"), ("SHASHo",)),
    "positive": (("BCTo",), ("BCPEo",), ("BCTo",)),
    "unit": (("GB1",), ("GB1",), ("GB1",)),
    "counts": (("NBI", "SICHEL"), ("DPO",), ("NBI", "SICHEL")),
    "trials": (("BB", "ZIBB"), ("DBI",), ("BB", "ZIBB")),
}


def family_remedy(model: StoredModel, faults: list[str]) -> str:
    family, mu = find_family(model.spec.family), model.predictors.get("mu")
    if faults[0] == "waves":
        return f"try {'more components' if model.spec.mixture else 'a mixture'}, a missing covariate, or `resolution`"
    if mu and not mu.layout.intercept and "shifted" in faults:
        return "give mu an intercept"
    if faults[0].endswith("dispersed") and "sigma" in model.spec.fixed:
        return "do not fix sigma"
    support, light = family.support, faults[0] in ("underdispersed", "light_tails")
    kind = (
        "positive"
        if support.lower >= 0
        or (model.checked.positive and "skewed" in faults and (model.checked.residuals.skewness or 0) > 0)
        else "real"
    )
    kind = "unit" if support.upper == 1 else kind
    kind = "trials" if family.law.has_trials else "counts" if support.whole else kind
    options = _FAMILIES[kind][1 if light else 2 if "skewed" in faults and (kind == "real" or len(faults) == 1) else 0]
    # A count with too little spread needs another family, not a larger one.
    least = 0 if light and support.whole else len(family.parameters) + 1
    richer = [own for own in options if own != family.name and len(find_family(own).parameters) >= least]
    if not richer or support.atoms or model.is_multinomial or (family.law.has_trials and not model.spec.trials):
        return f"try a family search, or {'more components' if model.spec.mixture else 'a mixture'}"
    remedy = f"try {richer[0]}"
    if kind == "counts" and not light:
        return f"{remedy}, or ZINBI if there are too many zeros"
    if "heavy_tails" in faults:
        return f"{remedy}, and check the most extreme rows for errors"
    return f"{remedy}, or a mixture if the histogram has two peaks" if "light_tails" in faults else remedy


def term_remedy(model: StoredModel, column: str, moment: int, *, curved: bool) -> str:
    """`curved` says that the column is a number with enough values for a smooth."""
    names = list(find_family(model.spec.family).parameters)
    if (moment := 2 if moment > 2 == len(names) - 1 else moment) >= len(names):
        return family_remedy(model, ["skewed" if moment == 2 else "heavy_tails"])
    name, text = names[moment], Name(column).text
    layouts = {unlabelled(key)[0]: own.layout for key, own in model.predictors.items()}
    if name not in layouts:
        return f"do not fix {name}, and give it a term in {text}"
    for smooth in layouts[name].splines:
        if smooth.columns_used == [column]:
            return (
                f"raise the df of {smooth.label} for {name}"
                if smooth.df is not None
                else f"try a power or the log of {text} inside {smooth.label.partition('(')[0]}()"
            )
    codings = [own for layout in layouts.values() for own in layout.codings if own.columns_used == [column]]
    term = next((own.label for own in codings if isinstance(own, Factor)), f"pb({text})" if curved else text)
    present = [own.label for own in layouts[name].codings if own.columns_used == [column]]
    if term in present:
        return (
            f"try an interaction with {term}"
            if any(isinstance(own, Factor) for own in codings)
            else f"use factor({text}) for {name}"
        )
    return f"use {term} in place of {present[0]} for {name}" if present else f"add {term} to the formula for {name}"
