"""A model remembers how its table was written."""

from pathlib import Path

import pandas as pd
import pytest


@pytest.fixture
def predict(credent):
    def predict(training, new, code=0):
        Path("a.txt").write_text(training, "utf-8")
        Path("b.txt").write_text(new, "utf-8")
        credent("fit a.txt --target y --out model --method exact --noise 0.01")
        said = credent("predict model b.txt --out out.csv", code=code)
        return said.err if code else pd.read_csv("out.csv")

    return predict


@pytest.mark.parametrize(
    ("training", "new", "message"),
    [
        ("x\ty\n1.200\t1,2\n2.500\t2,5", "x\tz\n5.500\ta", "--decimal"),
        ("x,y\n10%,1.5\n20%,2.5", "x,z\n20,a", "had a % sign"),
        ("x,y\n10,1.5\n20,2.5", "x,z\n20%,a", "had no % sign"),
        ("x,y\n25/01/2024,1.5\n26/02/2024,2.5", "x,z\n01/25/2024,a", "order dmy before"),
    ],
)
def test_a_conflict_stops_the_command(predict, training, new, message):
    assert message in predict(training, new, code=2)


def test_the_order_of_dates_is_remembered(predict):
    rows = predict("x,y\n01/21/2024,20.5\n02/10/2024,40.5", "x,z\n02/01/2024,a")
    assert rows.y_mean.item() == pytest.approx(31.5, abs=0.1)


def test_known_labels_stay_labels_even_in_its_own_output(predict):
    training = "x,y\n" + "mean,1.5\n+N,7.5\n" * 2
    assert predict(training, "x,z\n+N,a\n+N,b\nmean,c").y_mean.round(1).tolist() == [7.5, 7.5, 1.5]
    assert predict(training, Path("out.csv").read_text("utf-8")).y_mean.round(1)[0] == 7.5


def test_only_a_model_replaces_a_model_and_nothing_a_protected_file(credent, predict):
    predict("x,y\n10,1.5\n20,2.5", "x,z\n20,a")
    Path("kept").write_bytes(Path("model").read_bytes())
    assert "is a saved model" in credent("predict model b.txt --out kept", code=2).err
    Path("out.csv").chmod(0o444)
    assert "write-protected" in credent("predict model b.txt --out out.csv", code=2).err
