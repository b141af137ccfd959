"""Laplace approximation of a classifier

A network with 8 ReLU units and a N(0, 1) prior on its 33 parameters separates two rings. Laplace's
method replaces the posterior with a Gaussian around its mode.
"""

import numpy as np
from matplotlib import pyplot as plt
from sklearn.datasets import make_circles

from credent import BNNClassifier, Laplace, plots

X, y = make_circles(100, noise=0.02, random_state=42)


def fit(method):
    return BNNClassifier(
        hidden=[8],
        activation="relu",
        prior=1.0,
        standardize=False,
        method=method,
        chains=4,
        draws=250,
        random_state=0,
    ).fit(X, y)


# %%
# The most probable network (MAP) separates the rings, and grows more confident away from them.
_, (left, right) = plt.subplots(1, 2, figsize=(10, 4.2), layout="constrained")
left.scatter(*X.T, c=np.where(y, "C3", "C0"))
left.set(title="data", xlabel="x₁", ylabel="x₂")
plots.decision_surface(fit("map"), X, y, ax=right).set_title("MAP fit")

# %%
# The Hessian of the negative log joint is the Gaussian's precision. A ReLU optimum sits on a kink,
# where the Hessian often has negative eigenvalues. Gauss-Newton, the default, never has any, and
# gives the covariances here. The diagonal one inverts the precision's diagonal, so it is narrower.
hessian = fit(Laplace(curvature="hessian")).laplace_.curvature
linearised = fit(Laplace())
diagonal = fit(Laplace(covariance="diagonal", predictive="sampled"))
eigenvalues = np.linalg.eigvalsh(hessian)
print(f"Negative eigenvalues of the Hessian: {np.sum(eigenvalues < 0)} of {len(eigenvalues)}.")

_, axes = plt.subplots(2, 2, figsize=(10, 8), layout="constrained")
plots.covariance(hessian, ax=axes[0, 0]).set_title("Hessian")
axes[0, 1].set_yscale("symlog")
axes[0, 1].plot(eigenvalues, "o", label="Hessian")
axes[0, 1].plot(np.linalg.eigvalsh(linearised.laplace_.precision), "x", label="Gauss-Newton")
axes[0, 1].axhline(0, color="black", linewidth=0.8)
axes[0, 1].set(title="eigenvalues", xlabel="rank")
axes[0, 1].legend()
plots.covariance(linearised, ax=axes[1, 0]).set_title("full covariance")
plots.covariance(diagonal, ax=axes[1, 1]).set_title("diagonal covariance")

# %%
# Probabilities are averaged over 1,000 draws, and the logit's sd grows away from the data. The true
# posterior, from NUTS, is uncertain near the rings and stays somewhat uncertain far away. The
# diagonal approximation loses that uncertainty. The linearised one keeps it, but only in rays along
# the kinks of the MAP network.
models = {"diagonal, sampled": diagonal, "full, linearised": linearised, "NUTS": fit("nuts")}
_, axes = plt.subplots(3, 3, figsize=(13, 10.5), layout="constrained")
for row, (name, model) in zip(axes, models.items(), strict=True):
    plots.decision_surface(model, X, y, extent=(-4, 4, -4, 4), ax=row[0]).set_title(name)
    plots.uncertainty_surface(model, X, y, extent=(-4, 4, -4, 4), ax=row[1])
    plots.uncertainty_surface(model, X, y, of="logit", extent=(-4, 4, -4, 4), ax=row[2])
    chances = model.predict_proba(X)[:, 1]
    span = f"{chances.min():.2f} to {chances.max():.2f}"
    print(f"{name}: accuracy {model.score(X, y):.0%}, probabilities on the data from {span}")

plt.show()
