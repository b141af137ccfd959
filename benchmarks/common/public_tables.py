"""Public tables as their publishers saved them, read as `credent fit` reads them."""

import numpy as np
import pandas as pd
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from credent._io.tables.table import Table
from credent._io.tables.training import read_training
from credent._options import ColumnOptions, FileOptions

MIN_VALUES = 5  # of an input, for it to have an edge

# The file, its target, and any columns to leave out.
VALUES = {
    "concrete": ("Concrete_Data.xls", "9"),
    "heating-load": ("ENB2012_data.xlsx", "Y1", "Y2"),
    "airfoil": ("airfoil.csv", "target"),
    "auto-mpg": ("auto-mpg.data", "mpg"),
    "auto-price": ("auto_imports.csv", "26"),
    "penguin-mass": ("penguins_raw.csv", "Body Mass (g)"),
    "abalone": ("abalone.csv", "9"),
}
CLASSES = {
    # Six grades, on which a density could score without limit.
    "wine-quality": ("winequality-red.csv", "quality"),
    "ionosphere": ("ionosphere.csv", "35"),
    "german-credit": ("german.csv", "21"),
    "glass": ("glass.data", "11"),
    # Without the hospital's number, and what is known only afterwards.
    "horse-colic": ("horse-colic.csv", "24", "3", "23", "25", "26", "27", "28"),
    "penguin-species": ("penguins_raw.csv", "Species"),
}
ALL_VALUES = VALUES | {
    "agnp": ("../science/agnp.csv", "loss"),
    "crossed-barrel": ("../science/crossed_barrel.csv", "toughness"),
    "creep-ni": ("../science/creep_ni.csv", "creep_rupture_life", "alloy"),
    "solubility": ("../science/esol_descriptors.csv", "logS"),
    "mcycle": ("../statistics/mcycle.csv", "accel"),
    "cpus": ("../statistics/cpus.csv", "perf"),
    "hitters": ("../statistics/Hitters.csv", "Salary"),
    "carseats": ("../statistics/Carseats.csv", "Sales"),
    "ozone": ("../statistics/airquality.csv", "Ozone"),
    "quakes": ("../statistics/quakes.csv", "depth"),
    "meats": ("../statistics/meats.csv", "fat", "water", "protein"),
    "house-prices": ("../statistics/HousePrices.csv", "price"),
    "schools": ("../statistics/CASchools.csv", "read"),
}
ALL_CLASSES = CLASSES | {
    "pima": ("../statistics/Pima.csv", "type"),
    "crabs": ("../statistics/crabs.csv", "sex"),
    "orange-juice": ("../statistics/OJ.csv", "Purchase"),
}


MIDDLING_VALUES = {
    "computers": ("../middling/Computers.csv", "price"),
    "wage": ("../middling/Wage.csv", "wage"),
    "weather": ("../middling/Weather.csv", "avg_humidity", "precip"),
    "gss-wages": ("../middling/gss_wages.csv", "realrinc"),
}
MIDDLING_CLASSES = {
    "lending-club": ("../middling/lending_club.csv", "Class"),
    "taxi": ("../middling/taxi.csv", "tip"),
    "spam": ("../middling/spam7.csv", "yesno"),
}
EVERY_TABLE = ALL_VALUES | ALL_CLASSES | MIDDLING_VALUES | MIDDLING_CLASSES


def read_table(folder, name):
    """A frame of inputs, and the targets: floats, or classes numbered from 0."""
    file, target, *ignored = EVERY_TABLE[name]
    task = "regression" if name in ALL_VALUES | MIDDLING_VALUES else "classification"
    table = Table(folder / "tables" / file, FileOptions())
    training = read_training(table, ColumnOptions(target=[target], ignore=ignored), task)
    y = training.target.to_numpy()
    return training.X, y.astype(float) if task == "regression" else pd.factorize(y)[0]


def split(X, y, where, tuning):
    """(X, y, X_test, y_test), at "random" or at the "edge". `tuning` takes other rows."""
    rows, seed = np.arange(len(X)), 100 * tuning
    if where == "random":
        classes = y if y.dtype.kind == "i" else None
        fit, held = train_test_split(rows, test_size=1 / 3, random_state=seed, stratify=classes)
    else:
        numbers = X.select_dtypes("number").reset_index(drop=True)
        numbers = numbers.loc[:, numbers.nunique() >= MIN_VALUES]
        correlations = numbers.corrwith(pd.Series(y), method="spearman")
        name = correlations.abs().idxmax()
        along = numbers[name] * np.sign(correlations[name]) * (-1 if tuning else 1)
        order = along.sample(frac=1, random_state=seed).sort_values(
            kind="stable", na_position="first"
        )
        fit, held = np.split(order.index.to_numpy(), [len(X) - len(X) // 4])
    return X.iloc[fit], y[fit], X.iloc[held], y[held]


def as_numbers(X, y, X_test, y_test):
    """A fold for the peers: categories one-hot, NaN imputed and flagged, the rest standardised."""
    numbers = make_pipeline(SimpleImputer(strategy="median", add_indicator=True), StandardScaler())
    encoder = make_column_transformer(
        (
            OneHotEncoder(handle_unknown="ignore", sparse_output=False),
            make_column_selector(dtype_include="category"),
        ),
        remainder=numbers,
    )
    X, X_test = map(dates_as_days, (X, X_test))
    return encoder.fit_transform(X), y, encoder.transform(X_test), y_test


def dates_as_days(frame):
    dates = frame.select_dtypes("datetime")
    epoch, day = np.datetime64("1970-01-01"), np.timedelta64(1, "D")
    return frame.assign(**{name: (column - epoch) / day for name, column in dates.items()})
