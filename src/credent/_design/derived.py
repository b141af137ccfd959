"""Quantities that follow exactly from the inputs and results, such as a cost or a ratio."""

import ast
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from functools import partial, reduce
from typing import Any, NamedTuple

import numpy as np

from credent._design.axes import Axis, Categories
from credent._design.tokens import position, syntax_tree
from credent._messages import Fix, InputError, Option
from credent._types import Array

EXAMPLE = 'cost = "0.002 * heat + 0.01 * time"'
FUNCTIONS: dict[str, np.ufunc] = {
    "log": np.log,
    "log10": np.log10,
    "exp": np.exp,
    "sqrt": np.sqrt,
    "abs": np.abs,
    "sin": np.sin,
    "cos": np.cos,
    "tan": np.tan,
    "min": np.minimum,
    "max": np.maximum,
}
_OPERATORS: dict[type, np.ufunc] = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: np.divide,
    ast.Pow: np.power,
    ast.UAdd: np.positive,
    ast.USub: np.negative,
}


class Call(NamedTuple):
    function: Callable[..., Array]
    n_operands: int


class Read(NamedTuple):
    """The value of a name. With a `label`, 1 where a category has that label, and elsewhere 0."""

    name: str
    label: str | None = None


Step = float | Read | Call


class Derived:
    """Formulas by name. Each is kept as steps in postfix order, so that any length can be run."""

    def __init__(self, formulas: Mapping[str, str], inputs: Mapping[str, Axis]) -> None:
        if not isinstance(formulas, Mapping) or not all(
            isinstance(x, str) for pair in formulas.items() for x in pair
        ):
            raise ValueError(f"`derived` must hold formulas in quotes by name, such as {EXAMPLE}.")
        self.formulas, self.names, self._inputs = dict(formulas), list(formulas), inputs
        self._steps: dict[str, list[Step]] = {}
        self._uses: dict[str, list[str]] = {}  # directly or not, each after those that it uses
        for name, text in formulas.items():
            if name in inputs:
                raise ValueError(f"{name!r} is both an input and derived. Rename one of them.")
            try:
                self._steps[name] = self._parse(text)
            except ValueError as error:
                raise ValueError(f"Cannot derive {name!r} from {text[:200]!r}: {error}.") from None
            read = [step.name for step in self._steps[name] if isinstance(step, Read)]
            self._uses[name] = self._with_uses(read)

    def results_in(self, name: str) -> list[str]:
        """Return the results that a quantity uses, directly or through other derived ones."""
        return [x for x in self._uses[name] if x not in self._inputs and x not in self.formulas]

    def inputs_in(self, name: str) -> list[str]:
        return [x for x in self._uses[name] if x in self._inputs]

    def settled_by(self, inputs: Collection[str]) -> list[str]:
        """Return the quantities that follow from these names alone."""
        return [x for x in self.names if {*self._uses[x]} <= {*inputs, *self.names}]

    def check(self, target_names: Collection[str], names: Iterable[str] | None = None) -> None:
        """Refuse a quantity that has a target's name, or that uses a result which is no target."""
        fix = Fix("Correct {}.", Option("space"))
        for name in self.names if names is None else names:
            if name in target_names:
                raise InputError(f"{name!r} is both a target and derived. Rename one of them.", fix)
            if unknown := [x for x in self.results_in(name) if x not in target_names]:
                raise InputError(
                    f"The formula of {name!r} uses {unknown[0]!r}, which is no input, and none of "
                    f"the targets {', '.join(map(repr, list(target_names)[:30]))}.",
                    fix,
                )

    def evaluate(
        self, values: Mapping[str, Any], names: Iterable[str] | None = None
    ) -> dict[str, Array]:
        """Compute the named quantities, or all, from the inputs and results that they use.

        The values broadcast. Where a formula is undefined, as at log(-1), it gives NaN.
        """
        wanted = self.names if names is None else list(names)
        found: dict[str, Array] = {}
        for name in self._with_uses(wanted):
            if name in self._steps:
                found[name] = _run(self._steps[name], {**values, **found})
        return {name: found[name] for name in wanted}

    def _with_uses(self, names: list[str]) -> list[str]:
        return list(dict.fromkeys(x for name in names for x in (*self._uses.get(name, ()), name)))

    def _parse(self, text: str) -> list[Step]:
        names = [*self._inputs, *self.names]
        try:
            steps = list(self._prefix_order(syntax_tree(text, names, adds_names=True), names))
        except (SyntaxError, RecursionError, MemoryError):
            raise ValueError(
                "it is not a formula. A product needs its *, and a result whose name has spaces or "
                "symbols goes between backticks"
            ) from None
        if not any(isinstance(step, Read) for step in steps):
            raise ValueError("it depends on no input or result")
        return steps[::-1]

    def _prefix_order(self, tree: ast.expr, names: list[str]) -> Iterator[Step]:
        """Yield each step before its operands, and those from the last to the first."""
        nodes = [tree]
        while nodes:
            match node := nodes.pop():
                case ast.Constant(value=float(value)):
                    yield value
                case ast.Name():
                    yield self._read(names[position(node)])
                case ast.Compare(left, [ast.Eq()], [ast.Constant(value=str(label))]):
                    yield self._read(names[position(left)], label)
                case ast.UnaryOp(operator, operand) if type(operator) in _OPERATORS:
                    yield Call(_OPERATORS[type(operator)], 1)
                    nodes.append(operand)
                case ast.BinOp(left, operator, right) if type(operator) in _OPERATORS:
                    yield Call(_OPERATORS[type(operator)], 2)
                    nodes += [left, right]
                case ast.Call(function, operands, []):
                    yield _call(names[position(function)], len(operands))
                    nodes += operands
                case _:
                    raise SyntaxError

    def _read(self, name: str, label: str | None = None) -> Read:
        if name in self.formulas and name not in self._steps:
            raise ValueError(f"{name!r} must be derived before it is used")
        axis = self._inputs.get(name)
        labels = list(map(str, axis.labels)) if isinstance(axis, Categories) else []
        if labels and label is None:
            raise ValueError(
                f"{name!r} holds categories. Write ({name} == {labels[0]!r}), which is 1 or 0"
            )
        if label is not None and label not in labels:
            raise ValueError(f"{label!r} is no label of {name!r}")
        return Read(name, label)


def _call(name: str, n_operands: int) -> Call:
    if (function := FUNCTIONS.get(name.lower())) is None:
        raise ValueError(f"{name!r} is none of the functions {', '.join(FUNCTIONS)}")
    if function.nin == 1 and n_operands == 1:
        return Call(function, 1)
    if function.nin == 2 and n_operands >= 2:
        return Call(partial(_fold, function), n_operands)
    raise ValueError(f"{name} takes {'one value' if function.nin == 1 else 'two or more values'}")


def _fold(function: np.ufunc, *operands: Array) -> Array:
    return reduce(function, operands)


def _run(steps: list[Step], values: Mapping[str, Any]) -> Array:
    stack: list[Any] = []
    with np.errstate(all="ignore"):
        for step in steps:
            match step:
                case Call(function, n):
                    stack[-n:] = [function(*stack[-n:])]
                case Read(name, None):
                    stack.append(np.asarray(values[name], dtype=float))
                case Read(name, label):
                    stack.append(1.0 * (np.asarray(values[name]).astype(str) == label))
                case _:
                    stack.append(step)
    return np.asarray(stack[0])
