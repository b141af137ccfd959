"""What a project records of each column, and of itself."""

from dataclasses import dataclass, fields
from typing import Any, ClassVar, Self

from credent._app.state.store import Fields
from credent._app.wording import CHOICES

ONLY = 1  # the id of a record that a project has one of
YES = "yes"  # in a field that is a switch
INPUT_ROLES = ("", "use")
LABEL_KINDS = ("categorical", "ordered", "molecule", "formula")
_OPTION_NAMES = (
    "role",
    "kind",
    "effect",
    "aim",
    "distribution",
)  # fields whose values become options


class Record:
    @classmethod
    def of(cls, stored: Fields, **more: Any) -> Self:
        """An imported project may hold anything, so what is not a known choice is left out."""
        names = {each.name for each in fields(cls)} - more.keys()  # type: ignore[arg-type]
        known = {name: text for name, text in stored.items() if name in names}
        unknown = [x for x in _OPTION_NAMES if known.get(x, "") not in CHOICES[x]]
        return cls(**{name: text for name, text in known.items() if name not in unknown}, **more)


@dataclass(frozen=True)
class Column(Record):
    """Numbers are text, as cells are. A blank field stands for the default.

    source: the column's name in the user's file.
    guessed: whether Credent chose it as the target, and the user has not touched it since.
    """

    record: ClassVar[str] = "column"  # the kind of record that holds its fields

    id: int
    name: str = ""
    source: str = ""
    role: str = ""
    guessed: str = ""
    # What the user knows of it.
    kind: str = ""
    effect: str = ""
    order: str = ""
    run_out: str = ""
    floor: str = ""
    ceiling: str = ""
    # An input's place in the space.
    low: str = ""
    high: str = ""
    step: str = ""
    values: str = ""
    log: str = ""
    shared: str = ""
    scatter: str = ""
    at: str = ""
    # If it is not controlled. Some distributions take `low` and `high` too.
    distribution: str = ""
    mean: str = ""
    sd: str = ""
    mode: str = ""
    shape: str = ""
    scale: str = ""
    # What is wanted of a target.
    aim: str = ""
    aim_value: str = ""
    at_least: str = ""
    at_most: str = ""
    above: str = ""
    cost: str = ""

    @property
    def key(self) -> str:
        """The field of a row that holds this column's cell."""
        return str(self.id)

    @property
    def is_target(self) -> bool:
        return self.role == "target"


@dataclass(frozen=True)
class Derived(Column):
    """A quantity that follows from the columns. It has no cells, but may have a goal and limits.

    text: its formula, stored as a rule is.
    """

    record: ClassVar[str] = "derived"

    text: str = ""


@dataclass(frozen=True)
class Settings(Record):
    """`decimal` is the mark that pages and exports show. Cells are stored with a point."""

    name: str = ""
    decimal: str = "."
    missing: str = ""
    date_order: str = ""
    noise: str = ""
    likelihood: str = ""
    effort: str = ""
    batch_size: str = ""
    budget: str = ""
    probability: str = ""
    ignores_scatter: str = ""
    wanted_class: str = ""
    least_chance: str = ""
