"""Type aliases shared by every layer."""

import os
from typing import Any

from numpy.typing import NDArray

Array = NDArray[Any]
PathLike = str | os.PathLike[str]
