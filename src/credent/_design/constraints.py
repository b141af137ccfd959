"""Parse constraints from text such as "a - 2*b <= 0.5". The text is never run as code."""

import ast
import math
from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from credent._design.axes import Axis, Categories, points_from_shares
from credent._design.polytope import Constraint
from credent._design.rules import (
    Comparison,
    Input,
    Junction,
    Nonzero,
    Number,
    Operation,
    Relation,
    Rule,
    Term,
    axes_of,
    terms_of,
)
from credent._design.tokens import position, syntax_tree
from credent._types import Array

MAX_DEPTH = 150  # nested operations; terms are evaluated recursively, and the stack is finite
_OPERATIONS: dict[type, np.ufunc] = {
    ast.Mult: np.multiply,
    ast.Div: np.divide,
}
# Each relation, and whether its sides change places.
_RELATIONS: dict[type, tuple[Relation, bool]] = {
    ast.Lt: ("<", False),
    ast.LtE: ("<=", False),
    ast.Gt: ("<", True),
    ast.GtE: ("<=", True),
    ast.Eq: ("==", False),
    ast.NotEq: ("!=", False),
}
_OPPOSITES: dict[Relation, Relation] = {"<": "<=", "<=": "<", "==": "!=", "!=": "=="}


def parse_constraints(
    text: str, names: Sequence[str], axes: Sequence[Axis]
) -> list[Constraint | Rule]:
    """Return the linear constraints and other rules that the text requires.

    The message of a ValueError is a clause, for the caller to put in a sentence.
    """
    try:
        tree = syntax_tree(text, list(names))
        rule = _Reader(names, axes).rule(tree, must_hold=True)
        return [_as_linear(part, len(axes)) or part for part in _conditions(rule)]
    except (SyntaxError, RecursionError, MemoryError):
        raise ValueError("it is not a comparison; a product needs its *") from None


class _Reader:
    """Converts Python's syntax tree to a rule, and moves each `not` into the comparisons."""

    def __init__(self, names: Sequence[str], axes: Sequence[Axis]) -> None:
        self._names, self._axes = names, axes
        self._sample = points_from_shares(axes, np.random.default_rng(0).random((64, len(axes))))

    def rule(self, node: ast.expr, must_hold: bool) -> Rule:
        match node:
            case ast.UnaryOp(op=ast.Not(), operand=operand):
                return self.rule(operand, not must_hold)
            case ast.BoolOp(op=operator, values=values):
                parts = tuple(self.rule(value, must_hold) for value in values)
                return Junction(parts, isinstance(operator, ast.And) == must_hold)
            case ast.Compare(left, [ast.In() | ast.NotIn() as operator], [listed]):
                must_hold ^= isinstance(operator, ast.NotIn)
                options = getattr(listed, "elts", None) or [listed]
                parts = tuple(self._comparison(left, ast.Eq(), x, must_hold) for x in options)
                return Junction(parts, not must_hold)
            case ast.Compare(left, operators, others) if {*map(type, operators)} <= {*_RELATIONS}:
                links = zip(pairwise([left, *others]), operators, strict=True)
                parts = tuple(self._comparison(a, how, b, must_hold) for (a, b), how in links)
                return Junction(parts, must_hold)
        raise ValueError("it compares nothing")

    def _comparison(
        self, left: ast.expr, operator: ast.cmpop, right: ast.expr, must_hold: bool
    ) -> Comparison:
        relation, is_swapped = _RELATIONS[type(operator)]
        if not must_hold:
            relation, is_swapped = _OPPOSITES[relation], not is_swapped
        nodes = (right, left) if is_swapped else (left, right)
        if relation in ("==", "!=") and any(map(self._labels, nodes)):
            first, second = self._coded(*nodes)
            return Comparison(first, relation, second)
        first, second = (self._term(node, MAX_DEPTH) for node in nodes)
        if not axes_of(first, second):
            raise ValueError("it depends on no column")
        gaps = np.abs(Comparison(first, "==", second).gap(self._sample))
        if np.isnan(gaps).all():
            raise ValueError("a number in it is not finite")
        return Comparison(first, relation, second, float(np.nanquantile(gaps, 0.75)) or 1.0)

    def _labels(self, node: ast.expr) -> list[str]:
        """Return the labels if the node is a categorical input, and otherwise an empty list."""
        axis = self._axes[position(node)] if isinstance(node, ast.Name) else None
        return list(map(str, axis.labels)) if isinstance(axis, Categories) else []

    def _coded(self, *nodes: ast.expr) -> Iterator[Term]:
        """Yield the two sides of a comparison of labels, with equal codes for equal labels."""
        labels = dict.fromkeys(label for node in nodes for label in self._labels(node))
        codes = {label: float(code) for code, label in enumerate(labels)}
        name = next(self._names[position(node)] for node in nodes if self._labels(node))
        for node in nodes:
            if node_labels := self._labels(node):
                yield Input(position(node), np.array([codes[label] for label in node_labels]))
                continue
            if not isinstance(node, ast.Constant):
                raise ValueError(f"{name!r} holds categories, not numbers")
            label = node.value if isinstance(node.value, str) else f"{node.value!r}"
            if (code := codes.get(label, codes.get(label.removesuffix(".0")))) is None:
                listed = ", ".join(map(repr, list(codes)[:30]))
                raise ValueError(f"{label!r} is no label of {name!r}, which has {listed}")
            yield Number(code)

    def _term(self, node: ast.expr, depth: int) -> Term:
        match node:
            case _ if not depth:
                raise ValueError(f"it is over {MAX_DEPTH} operations deep")
            case ast.Name(id=name) if name != "nonzero":
                if self._labels(node):
                    name = self._names[position(node)]
                    raise ValueError(f"{name!r} holds categories, not numbers")
                return Input(position(node))
            case ast.Constant(value=float(value)):
                return Number(value)
            case ast.Constant(value=label):
                raise ValueError(f"the label {label!r} must be equal or unequal to a category")
            case ast.UnaryOp(op=ast.UAdd() | ast.USub() as sign, operand=operand):
                factor = Number(-1.0 if isinstance(sign, ast.USub) else 1.0)
                return _operation(np.multiply, factor, self._term(operand, depth - 1))
            case ast.BinOp(op=ast.Add() | ast.Sub()):
                return _sum(list(self._summands(node, depth - 1)))
            case ast.BinOp(left, operator, right) if type(operator) in _OPERATIONS:
                sides = self._term(left, depth - 1), self._term(right, depth - 1)
                return _operation(_OPERATIONS[type(operator)], *sides)
            case ast.Call(func=ast.Name(id="nonzero"), args=[_, *_] as listed):
                terms = [self._term(each, depth - 1) for each in listed]
                if len(inputs := [x for x in terms if isinstance(x, Input)]) < len(terms):
                    raise ValueError("nonzero takes only the names of inputs")
                return Nonzero(tuple(inputs))
        raise SyntaxError

    def _summands(self, node: ast.expr, depth: int) -> Iterator[Term]:
        """Flatten a sum without recursion, since a mixture may have very many ingredients."""
        while isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add | ast.Sub):
            term = self._term(node.right, depth)
            yield (
                term if isinstance(node.op, ast.Add) else _operation(np.multiply, Number(-1), term)
            )
            node = node.left
        yield self._term(node, depth)


def _operation(operator: np.ufunc, left: Term, right: Term) -> Term:
    if isinstance(left, Number) and isinstance(right, Number):
        with np.errstate(all="ignore"):
            return Number(float(operator(left.value, right.value)))
    return Operation(operator, (left, right))


def _sum(terms: list[Term]) -> Term:
    half = len(terms) // 2
    return _operation(np.add, _sum(terms[:half]), _sum(terms[half:])) if half else terms[0]


def _conditions(rule: Rule) -> Iterator[Rule]:
    """Split a rule at its outermost `and`s."""
    if isinstance(rule, Junction) and (rule.needs_all or len(rule.parts) == 1):
        for part in rule.parts:
            yield from _conditions(part)
    else:
        yield rule


def _as_linear(rule: Rule, n_axes: int) -> Constraint | None:
    if not isinstance(rule, Comparison) or rule.relation == "!=":
        return None
    if not all(map(_is_linear, terms_of(rule.left, rule.right))):
        return None
    row: Array = _factors(rule.left, n_axes) - _factors(rule.right, n_axes)
    if not row[:-1].any():
        raise ValueError("it depends on no column")
    low = -row[-1] if rule.relation == "==" else -math.inf
    return Constraint(row[:-1], low, -row[-1], rule.relation == "<")


def _is_linear(term: Term) -> bool:
    """Tell whether the term is linear in its own operands."""
    if isinstance(term, Operation) and term.operator is not np.add:
        constants = term.operands[term.operator is np.divide :]
        return any(isinstance(x, Number) for x in constants)
    return not isinstance(term, Nonzero) and getattr(term, "codes", None) is None


def _factors(term: Term, n_axes: int) -> Array:
    """Return a linear term's coefficient for each axis, followed by its constant."""
    if isinstance(term, Operation):
        parts = (
            x.value
            if isinstance(x, Number) and term.operator is not np.add
            else _factors(x, n_axes)
            for x in term.operands
        )
        return term.operator(*parts)
    if isinstance(term, Number):
        return term.value * (np.arange(n_axes + 1) == n_axes)
    return 1.0 * np.isin(np.arange(n_axes + 1), axes_of(term))
