"""Predict how far diabetes advances in a year, with intervals, for patients held out of the fit.

The table ships with scikit-learn: 442 patients from Efron, Hastie, Johnstone and Tibshirani,
"Least Angle Regression", Annals of Statistics, 2004.
"""

import pandas as pd
from sklearn.datasets import load_diabetes
from sklearn.metrics import root_mean_squared_error
from sklearn.model_selection import train_test_split

from credent import BNNRegressor

X, y = load_diabetes(return_X_y=True, as_frame=True, scaled=False)
X_train, X_test, y_train, y_test = train_test_split(X, y, test_size=0.25, random_state=0)

print(__doc__)
model = BNNRegressor(random_state=0).fit(X_train, y_train)
print(model.diagnostics_)

dist = model.predict_dist(X_test)
lower, upper = dist.interval(0.9)
held_out = pd.DataFrame(
    {"observed": y_test, "predicted": dist.mean, "lower": lower, "upper": upper}
)
held_out["inside"] = y_test.between(lower, upper)

print(f"\nTen of the {len(held_out)} held-out patients, with 90% intervals:\n")
print(held_out.head(10).to_string(float_format="%.0f", index=False))
print(f"\nThe intervals hold {held_out['inside'].mean():.0%} of the held-out observations.")
print(f"RMSE {root_mean_squared_error(y_test, dist.mean):.1f}; the target's sd is {y.std():.1f}.")
