"""For benchmarks.terms: fits a normal model with ondil or ngboost, and prints the seconds and the fresh log score."""

import json
import sys
import time

import pandas as pd
from scipy import stats


def ondil(x, y):
    from ondil.distributions import Normal  # noqa: PLC0415
    from ondil.estimators import OnlineDistributionalRegression  # noqa: PLC0415

    model = OnlineDistributionalRegression(Normal(), {0: "all", 1: "all"}, method="lasso", ic="bic").fit(x, y)
    return lambda fresh: model.predict_distribution_parameters(fresh).T


def ngboost(x, y):
    from ngboost import NGBRegressor  # noqa: PLC0415

    model = NGBRegressor(verbose=False, random_state=0).fit(x, y)
    return lambda fresh: model.pred_dist(fresh).params.values()


fit, times = {"ondil": ondil, "ngboost": ngboost}[json.loads(sys.argv[1])["name"]], []
training, fresh = (pd.read_csv(path).drop(columns=["hour", "level", "g", "site"]) for path in sys.argv[2:])
y, fresh_y = training.pop("y").to_numpy(), fresh.pop("y").to_numpy()
for _ in range(3):
    start = time.perf_counter()
    parameters = fit(training.to_numpy(), y)
    times.append(time.perf_counter() - start)
    if len(times) > 1 and times[-1] > 3:  # The first run imports and compiles.
        break
print(min(times), -stats.norm.logpdf(fresh_y, *parameters(fresh.to_numpy())).mean())
