"""Linear constraints, from text such as "a - 2*b <= 0.5". It is parsed, and never run."""

import ast
import math
import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from credent._types import Array

LONGEST = 5000  # characters
_NUMBER = r"(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?"
_SPELLINGS = {"=": "==", "≤": "<=", "≥": ">=", "−": "-", "×": "*", "·": "*"}
_OPERATOR = r"[<>=]=|[-+*/()<>=≤≥−×·]"


class Constraint(NamedTuple):
    """low ≤ factors · values ≤ high, and without equality if `is_strict`."""

    factors: Array
    low: float
    high: float
    is_strict: bool


def parse_constraints(text: str, names: Sequence[str]) -> list[Constraint]:
    """One for each comparison in the text. A ValueError says what is amiss, in a clause."""
    if len(text) > LONGEST:
        raise ValueError(f"it is longer than {LONGEST:,} characters")
    try:
        tree = ast.parse(" ".join(_tokens(text, names)), mode="eval").body
        if not isinstance(tree, ast.Compare):
            raise ValueError("it compares nothing")
        with np.errstate(all="ignore"):
            sides = [_linear(side, len(names)) for side in (tree.left, *tree.comparators)]
    except (SyntaxError, RecursionError, MemoryError):
        raise ValueError("it is not a comparison of sums; a product needs its *") from None
    if not np.isfinite(sides).all():
        raise ValueError("a number in it is not finite")
    constraints = []
    for (left, right), operator in zip(pairwise(sides), tree.ops, strict=True):
        factors, bound = (left - right)[:-1], float(right[-1] - left[-1])
        if not factors.any():
            raise ValueError("it depends on no column")
        low = -math.inf if isinstance(operator, ast.Lt | ast.LtE) else bound
        high = math.inf if isinstance(operator, ast.Gt | ast.GtE) else bound
        constraints.append(Constraint(factors, low, high, isinstance(operator, ast.Lt | ast.Gt)))
    return constraints


def _tokens(text: str, names: Sequence[str]) -> Iterator[str]:
    """Names may hold spaces and brackets, so each becomes x and its position."""
    known = "|".join(map(re.escape, sorted(filter(None, names), key=len, reverse=True))) or "$^"
    pattern = rf"({_NUMBER})(?!\w)|({known})(?!\w)|({_OPERATOR})|(\w+|\S)"
    for number, name, operator, other in re.findall(pattern, text):
        if other and other[0].isdigit():
            raise SyntaxError
        if other:
            raise ValueError(f"{other!r} is none of {', '.join(map(repr, names[:30]))}")
        if number:
            yield repr(min(float(number), 1e308))
        else:
            yield f"x{names.index(name)}" if name else _SPELLINGS.get(operator, operator)


def _linear(node: ast.expr, n_names: int) -> Array:
    """The factor of each name, and then the constant."""
    match node:
        case ast.Name(id=name):
            return 1.0 * (np.arange(n_names + 1) == int(name[1:]))
        case ast.Constant(value=float(value)):
            return value * (np.arange(n_names + 1) == n_names)
        case ast.UnaryOp(op=sign, operand=operand):
            return (-1 if isinstance(sign, ast.USub) else 1) * _linear(operand, n_names)
        case ast.BinOp(op=operator):
            left, right = _linear(node.left, n_names), _linear(node.right, n_names)
            if isinstance(operator, ast.Add | ast.Sub):
                return left + right if isinstance(operator, ast.Add) else left - right
            if not right[:-1].any():
                return left * right[-1] if isinstance(operator, ast.Mult) else left / right[-1]
            if not left[:-1].any() and isinstance(operator, ast.Mult):
                return left[-1] * right
    raise ValueError("it is not linear")
