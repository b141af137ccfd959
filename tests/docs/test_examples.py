"""The examples in the docstrings run as they would for a user who has imported nothing."""

import doctest

import matplotlib
import matplotlib.pyplot as plt
import pytest
from support.public import MEMBERS, NAMES

FLAGS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
# The estimators share most of their methods, whose examples need to run only once.
NAME_BY_TEXT = {
    each.__doc__: name for name, each in (NAMES | MEMBERS).items() if ">>>" in (each.__doc__ or "")
}


@pytest.mark.parametrize(("text", "name"), NAME_BY_TEXT.items(), ids=NAME_BY_TEXT.values())
def test_the_example_gives_what_it_shows(text, name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    matplotlib.use("agg")
    example = doctest.DocTestParser().get_doctest(text, {"__name__": "__main__"}, name, None, None)
    runner = doctest.DocTestRunner(verbose=False, optionflags=FLAGS)
    outcome = runner.run(example)
    plt.close("all")
    assert outcome.attempted and not outcome.failed
