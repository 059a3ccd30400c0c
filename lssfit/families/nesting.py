"""Which families are special cases of others, with the parameters that they share keeping their meaning."""

import math
from dataclasses import dataclass, field, replace


@dataclass(frozen=True)
class Special:
    """The larger family is the smaller when its other parameters have these values."""

    values: dict[str, float]
    boundary: bool = False  # Whether one of them is at an end of its range.
    renamed: dict[str, str] = field(
        default_factory=dict
    )  # the smaller's parameters that have other names in the larger
    mu_is_log: bool = False  # Whether the smaller's mu is the log of the larger's.

    def logged_mu(self, link: str) -> str:
        """The link of the larger's mu that gives the same linear predictor."""
        return link if not self.mu_is_log else "log" if link == "identity" else ""


def _at_end(**values: float) -> Special:
    return Special(values, boundary=True)


SPECIAL_CASES = {
    ("NO", "PE"): Special({"nu": 2}),
    ("NO", "NOF"): Special({"nu": 0}),
    ("NO", "SN1"): Special({"nu": 0}),
    ("NO", "SN2"): Special({"nu": 1}),
    ("NO", "SHASHo"): Special({"nu": 0, "tau": 1}),
    ("NO", "SHASHo2"): Special({"nu": 0, "tau": 1}),
    ("NO", "SHASH"): Special({"nu": 1, "tau": 1}),
    ("NO", "SEP3"): Special({"nu": 1, "tau": 2}),
    ("NO", "TF"): _at_end(nu=math.inf),
    ("NO", "TF2"): _at_end(nu=math.inf),
    ("NO", "ST3"): _at_end(nu=1, tau=math.inf),
    ("SN2", "SEP3"): Special({"tau": 2}),
    ("SN2", "ST3"): _at_end(tau=math.inf),
    ("SN1", "SEP2"): Special({"tau": 2}),
    ("SN1", "ST2"): _at_end(tau=math.inf),
    ("EXP", "GA"): Special({"sigma": 1}),
    ("EXP", "WEI"): Special({"sigma": 1}),
    ("EXP", "WEI3"): Special({"sigma": 1}),
    ("EXP", "GG"): Special({"sigma": 1, "nu": 1}),
    ("GA", "GG"): Special({"nu": 1}),
    ("GA", "GAF"): Special({"nu": 2}),
    ("LOGNO2", "GG"): Special({"nu": 0}),
    **{("LOGNO2", name): Special({"nu": 0}) for name in ("BCCG", "BCCGo")},
    **{("LOGNO2", name): Special({"nu": 0, "tau": 2}) for name in ("BCPE", "BCPEo")},
    **{("LOGNO2", name): _at_end(nu=0, tau=math.inf) for name in ("BCT", "BCTo")},
    **{(small, large): Special({"tau": 2}) for small in ("BCCG", "BCCGo") for large in ("BCPE", "BCPEo")},
    **{(small, large): _at_end(tau=math.inf) for small in ("BCCG", "BCCGo") for large in ("BCT", "BCTo")},
    **{(name, f"{name}o"): Special({}) for name in ("BCCG", "BCT", "BCPE")},
    **{(f"{name}o", name): Special({}) for name in ("BCCG", "BCT", "BCPE")},
    ("GEOM", "NBI"): Special({"sigma": 1}),
    ("NBI", "NBF"): Special({"nu": 2}),
    ("NBII", "NBF"): Special({"nu": 1}),
    ("PIG", "SICHEL"): Special({"nu": -0.5}),
    ("PO", "DPO"): Special({"sigma": 1}),
    ("BI", "DBI"): Special({"sigma": 1}),
    **{("PO", name): _at_end(sigma=0) for name in ("NBI", "NBII", "PIG", "GPO", "ZIP", "ZIP2")},
    **{("BI", name): _at_end(sigma=0) for name in ("BB", "ZIBI")},
    **{(name, f"ZI{name}"): _at_end(nu=0) for name in ("NBI", "PIG", "BB")},
    **{
        (f"Z{k}P", f"Z{k}{name}"): Special({"sigma": 0}, True, {"sigma": "nu"}) for k in "IA" for name in ("NBI", "PIG")
    },
    ("TF", "ST3"): Special({"nu": 1}, renamed={"nu": "tau"}),
    ("TF", "ST2"): Special({"nu": 0}, renamed={"nu": "tau"}),
    ("TF2", "SST"): Special({"nu": 1}, renamed={"nu": "tau"}),
}
SPECIAL_CASES |= {
    ("LOGNO", large): replace(case, mu_is_log=True)
    for (small, large), case in SPECIAL_CASES.items()
    if small == "LOGNO2"
}
