"""Data frames to and from what the service speaks."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

_SCALARS = ("mean", "sd", "log_density", "cdf", "z_score")


def parquet(frame: pd.DataFrame) -> bytes:
    """Unlike CSV it keeps every digit, and the order of categories."""
    frame = frame.rename(columns=str)
    mixed = [name for name, own in frame.items() if pd.api.types.infer_dtype(own).startswith("mixed")]
    return frame.astype(dict.fromkeys(mixed, "str")).to_parquet(index=False)


def records(frame: pd.DataFrame) -> list[dict[str, Any]]:
    if not frame.columns.is_unique:
        raise ValueError("Two columns of the data frame have the same name. Rename one of them.")
    cells = frame.rename(columns=lambda label: str(label).strip()).astype(object)
    # As JSON's null, an infinite response would pass for an unknown one.
    cells = cells.where(cells.notna(), None).replace({math.inf: "Inf", -math.inf: "-Inf"})
    return cells.to_dict("records") or [{}] * len(frame)


def predictions(
    rows: Sequence[Mapping[str, Any]], quantiles: Sequence[float], cdf_at: Sequence[float], index: Any
) -> pd.DataFrame:
    """With the columns of `lssfit.Model.predict`."""
    at_quantiles, at_values = [f"q{float(p)!r}" for p in quantiles], [f"cdf_at_{t:.15g}" for t in cdf_at]

    def numbers(row: Mapping[str, Any]) -> dict[str, float | None]:
        found = (row["parameters"] or {}) | {name: row[name] for name in _SCALARS}
        found.update(zip(at_quantiles, row["quantiles"] or (), strict=False))
        found.update(zip(at_values, row["cdf_at"] or (), strict=False))
        found |= {f"p[{name}]": p for name, p in (row["probabilities"] or {}).items()}
        found |= {f"posterior[{k}]": p for k, p in enumerate(row["posterior"] or (), 1)}
        if limits := row["intervals"]:
            for name, ends in [*limits["parameters"].items(), *zip(at_quantiles, limits["quantiles"], strict=True)]:
                found[f"{name}_lower"], found[f"{name}_upper"] = ends
        return found

    flat = [numbers(row) for row in rows]
    names = dict.fromkeys([*max(flat, key=len, default=()), *_SCALARS, *at_quantiles, *at_values])
    texts = [
        {f"{name}_stage": stage for name, stage in (row["stage"] or {}).items()}
        | {
            "warnings": " ".join(own["message"] for own in row["warnings"]) or None,
            "error": row["error"] and row["error"]["detail"],
        }
        for row in rows
    ]
    words = {name: [own.get(name) for own in texts] for name in max(texts, key=len, default=("warnings", "error"))}
    return pd.DataFrame(flat, index=index, columns=list(names), dtype=float).assign(**words)
