import numpy as np
import pytest

from credent import Space

INPUTS = {
    "gas": ["air", 'say "argon"\n'],
    "heat (°C)": range(100, 201, 20),
    "share": {"low": 0, "high": 0.35, "step": 0.1},
    "dose": (1e-4, 1),
    "speed": np.array([100, 1, 10]),
    "stirred": [True, False],
    "shared": ["gas"],
    "constraints": 2.5,
}


def test_a_written_space_is_read_back_equal(tmp_path):
    space = Space(INPUTS, ["dose <= 0.5"], log=["dose", "speed"], shared=["gas"])
    space.write(path := tmp_path / "space.toml")
    assert '"heat (°C)" = {low = 100, high = 200, step = 20}' in path.read_text("utf-8")
    assert Space.read(path) == space != Space(INPUTS)
    assert Space.read(path).sample(8).equals(space.sample(8))


def test_the_forms_of_the_file_work_in_python():
    given = {"a": {"low": 1, "high": 9, "step": 2}, "b": {"low": 1, "high": 5, "log": True}, "c": 3}
    assert Space(given) == Space({"a": range(1, 10, 2), "b": (1, 5), "c": [3]}, log=["b"])
    steps = Space({"a": {"low": 0, "high": 0.35, "step": 0.1}}).sample(4).a
    assert sorted(steps) == [0, 0.1, 0.2, 0.3]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("[inputs]\na b = 1", "is not TOML"),
        ("[inputs]\na = {low = 0, high = 1, step = true}", "`step` of input 'a' must be a finite"),
        ("[inputs]\na = {low = 0, high = 1, step = 0}", "above 0"),
        ("[inputs]\na = {low = 0, high = 1, step = 1e-9}", "1,000,000 steps"),
        ("[inputs]\na = {low = 0, high = 1, log = 1}", "true or false"),
        ("[inputs]\na = {low = 0, top = 1}", "a `low` and a `high`"),
        ("[inputs]\na = {low = -1e308, high = 1e308}", "too wide"),
        (f"[inputs]\na = {{low = 0, high = {'9' * 400}}}", "`high` of input 'a' must be a finite"),
        (f"[inputs]\na = [{'9' * 5000}]", "too many digits"),
        ("[inputs]\na = 2020-01-01", "got a date"),
        ("[inputs]\na = 1\nconstraints = ['a < 2']", "Move it above"),
        ("rules = []\n[inputs]\na = 1", "'rules' is unknown"),
    ],
    ids=lambda value: value[:60],
)
def test_a_bad_file_is_named_with_its_error(tmp_path, text, message):
    (path := tmp_path / "space.toml").write_text(text)
    with pytest.raises(ValueError, match=rf"space\.toml: .*{message}"):
        Space.read(path)


def test_a_notebook_shows_the_inputs_and_constraints_escaped():
    html = Space({"<b>": range(0, 9, 2), "gas": ["<i>", "Ar"]}, ["`<b>` < 5"])._repr_html_()
    assert "0 to 8 in steps of 2" in html and "&lt; 5" in html
    assert "<b>" not in html and "<i>" not in html
