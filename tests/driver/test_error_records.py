"""An error about a parameter carries its option, so that each interface can name it."""

import pytest
from support.estimators import TINY, regressor, wave

from credent._messages import InputError, reworded


def as_flag(option):
    return f"--{option.name}"


@pytest.mark.parametrize(
    ("settings", "parameter", "flag"),
    [
        ({"effort": 0}, "`effort`", "--effort"),
        ({"hidden": [0]}, "`hidden`", "--hidden"),
        ({"method": "gibbs"}, "`method`", "--method"),
        ({"device": "gpu"}, "`device`", "--device"),
        ({"n_jobs": 0}, "`n_jobs`", "--jobs"),
        ({"random_state": -1}, "`random_state`", "--seed"),
        ({"method": "map", "monotonic": {0: 1}}, "`method`", "--method"),
        ({"method": "map", "device": "cuda"}, "`device='cpu'`", "--device"),
        ({"method": "exact"}, "`hidden=[]`", "--hidden"),
    ],
)
def test_each_interface_names_its_own_option(settings, parameter, flag):
    with pytest.raises(InputError) as caught:
        regressor(**TINY | settings).fit(*wave())
    assert parameter in str(caught.value)
    as_command = reworded(caught.value, as_flag)
    assert flag in as_command
    assert "`" not in as_command
