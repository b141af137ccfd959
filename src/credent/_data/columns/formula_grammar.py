"""The grammar of chemical formulas, and when two formulas are the same substance.

    formula = group | [amount] group, then one or more of: joiner [amount] group
    group   = one or more of: (symbol | "(" group ")") [amount]
    amount  = 2 | 0.6 | 1/3 | 1e-3
    joiner  = "·" | "*" | a full stop that cannot be a decimal point

Text that has a second common reading is refused, with the reason.
"""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from fractions import Fraction
from functools import lru_cache
from typing import Any, NamedTuple

from credent._data.columns.elements import ANION_FORMERS, ISOTOPES, NONMETALS, elements

# Enough for every element with nine digits. It bounds the size of the exact amounts.
MAX_CHARACTERS = 2000

SYMBOL = re.compile("[A-Z][a-z]?")
_AMOUNT = r"(?!0\d)(?:\d+/[1-9]\d*|(?:\d+(?:\.\d+)?|\.\d+)(?:e-\d{1,3})?)"
# A space may precede an amount only if its symbol stands alone: Fe 60 Ni 40, but not NaCl 2H2O.
_TOKEN = re.compile(
    rf"(?:([(\[{{])|((?<!\S){SYMBOL.pattern} (?=[\d.])|{SYMBOL.pattern}|[)\]}}])({_AMOUNT})?) ?"
)
_JOINER = re.compile(r" ?(?:[·•∙⋅*]|\.(?=[ A-Z(\[{]|\d+/|0\.\d)) ?")
_CLOSING = dict(zip("([{", ")]}", strict=True))
_OTHER_READINGS = {
    r"[(\[](?:0|I{1,3}|IV|VI{0,3})[)\]]|I[IV](?![a-z])|(?<=[A-Za-z])VI(?![a-z\d])": (
        "could be an oxidation state (leave that out, or give each element an amount)"
    ),
    r"O(?:Ac|Pr)(?![\d.])|(?:Ac|Pr|Ar)O[HKN]": (
        "could abbreviate an organic group (write that out, or give each element an amount)"
    ),
    # With deuterium and tritium, THF and DBU would otherwise be formulas.
    r"^(?!HDO$)(?=.*[DT])[A-Z]{3,}$": "could be an acronym (give each element an amount)",
}


class ParsedFormula(NamedTuple):
    """A formula's meaning. Both of the texts are themselves valid formulas.

    fractions: each element's share of the atoms, with isotopes counted as their element.
    proportions: those fractions as text. Isomers and multiples, such as C2H4 and C3H6, share it.
    substance: a text that two formulas share only if they are the same substance.
    """

    fractions: dict[str, float]
    proportions: str
    substance: str


class _Part(NamedTuple):
    """A group between joiners. `spelling` has its symbols and brackets, with every amount."""

    coefficient: Fraction
    atoms: dict[str, Fraction]
    spelling: str


@lru_cache(2**17)
def parse_formula(text: str) -> ParsedFormula:
    """Parse a formula. A ValueError's text is a clause that says why it cannot be read."""
    pieces = [x for piece in _JOINER.split(_normalised(text)) for x in _split_hydrate(piece)]
    parts = [_parse_part(piece, is_joined=len(pieces) > 1) for piece in pieces]
    parts = _in_lowest_terms([part for part in parts if part.coefficient and part.atoms])
    if not parts:
        raise ValueError("has no amount of any element")
    atoms: Any = Counter()
    by_element: Any = Counter()
    for part in parts:
        for symbol, amount in part.atoms.items():
            atoms[symbol] += part.coefficient * amount
            by_element[ISOTOPES.get(symbol, symbol)] += part.coefficient * amount
    return ParsedFormula(_shares(by_element), _proportions(by_element), _substance(parts, atoms))


def _substance(parts: list[_Part], atoms: dict[str, Fraction]) -> str:
    """Return as much of a formula as it takes to identify the substance.

    - The arrangement, where that tells isomers apart: C2H5OH and CH3OCH3, AgOCN and AgCNO, and
      complexes in square brackets.
    - Only the proportions, for alloys and other solids without molecules: Fe60Ni40 is Fe3Ni2.
    - Otherwise the numbers of atoms: NO2 is not N2O4, but 3CaO·SiO2 is Ca3SiO5.
    """
    written = "·".join(
        f"{part.coefficient}{part.spelling}" if len(parts) > 1 else part.spelling
        for part in sorted(parts, key=lambda part: (part.spelling, part.coefficient))
    )
    present = {ISOTOPES.get(symbol, symbol) for symbol in atoms}
    is_whole = all(amount.denominator == 1 for amount in atoms.values())
    symbols = SYMBOL.findall(written)
    shows_groups = "(" in written or len(symbols) > len(set(symbols))
    if (
        "[" in written
        or ({"C", "H"} <= present and shows_groups)
        or ({"C", "N"} <= present and is_whole)
    ):
        return written
    has_no_molecular_ion = len(present & NONMETALS) < 2 or not present & ANION_FORMERS
    if not is_whole or (present - NONMETALS and has_no_molecular_ion):
        return _proportions(atoms)
    return "".join(f"{symbol}{atoms[symbol]}" for symbol in sorted(atoms))


def _shares(atoms: dict[str, Fraction]) -> dict[str, float]:
    total = sum(atoms.values())
    return {symbol: float(atoms[symbol] / total) for symbol in sorted(atoms)}


def _proportions(atoms: dict[str, Fraction]) -> str:
    return "".join(f"{symbol}{share:.9g}" for symbol, share in _shares(atoms).items())


def _in_lowest_terms(parts: list[_Part]) -> list[_Part]:
    """Make the coefficients whole and coprime, so that CaSO4·0.5H2O becomes 2CaSO4·H2O."""
    divisor = Fraction(
        math.gcd(*(part.coefficient.numerator for part in parts)),
        math.lcm(*(part.coefficient.denominator for part in parts)),
    )
    return [part._replace(coefficient=part.coefficient / divisor) for part in parts]


def _normalised(text: str) -> str:
    """Convert subscripts and fractions such as ½ to plain digits, and refuse ambiguous notation."""
    if len(text) > MAX_CHARACTERS:
        raise ValueError(f"is longer than the {MAX_CHARACTERS:,} characters a formula may have")
    if any(unicodedata.decomposition(character).startswith("<super>") for character in text):
        raise ValueError("has a superscript, and formulas cannot state isotopes or charges")
    text = re.sub(r"((?<!\w)\d+|(?<![\d₀-₉]))([¼-¾⅐-⅞])", _as_ratio, text.replace("⁄", "/"))
    text = " ".join(unicodedata.normalize("NFKC", text).split())
    for pattern, reading in _OTHER_READINGS.items():
        if found := re.search(pattern, text):
            raise ValueError(f"is ambiguous, since {found[0]!r} {reading}")
    return text


def _as_ratio(match: re.Match[str]) -> str:
    return str(int(match[1] or 0) + Fraction(unicodedata.numeric(match[2])).limit_denominator(10))


def _split_hydrate(text: str) -> Iterator[str]:
    """Decide the full stops before digits: decimal in Fe0.6Ni0.4, and a joiner in CuSO4.5H2O.

    Any other that could join two compounds, as in Al2O3.2SiO2, is refused.
    """
    for stop in re.finditer(r"(\d*)\.(\d+)(e-|\.)?", text):
        count, digits, following = stop.groups()
        before, after = SYMBOL.findall(text[: stop.start()]), text[stop.end() :]
        # Nobody ends a compound with a count of 0 or 1.
        if following != "." and (count in ("0", "1") or following or not before):
            continue
        if not following and re.fullmatch(" ?[HD]2O", after) and not digits.startswith("0"):
            yield from (text[: stop.end(1)].strip(), text[stop.start(2) :])
            return
        n_after = len(SYMBOL.findall(re.split(r"[)\]}]", after)[0]))
        could_join = len(before) > 1 and (
            (before[-1] in ANION_FORMERS and n_after > 1) if count else n_after > 0
        )
        if following or could_join:
            raise ValueError(
                f"is ambiguous, since the full stop in {stop[0]!r} could be a decimal point or "
                "join two compounds (join with · or *, or close a bracket after a decimal)"
            )
    yield text


def _parse_part(text: str, is_joined: bool) -> _Part:
    leading = re.match(f"({_AMOUNT}) ?(?=.)", text)
    if leading and not is_joined and not text[leading.end()].isdigit():
        raise ValueError(
            f"is ambiguous, since the leading {leading[1]} could be an isotope or a multiple"
        )
    text = text[leading.end() :] if leading else text
    groups: list[Any] = [Counter()]
    closing, spelling, position = [], "", 0
    while token := _TOKEN.match(text, position):
        position = token.end()
        if opening := token[1]:
            groups.append(Counter())
            closing.append(_CLOSING[opening])
            spelling += opening
            continue
        name, amount = token[2].strip(), Fraction(token[3] or 1)
        if name.isalpha():
            if ISOTOPES.get(name, name) not in elements().index:
                raise ValueError(f"is not a formula, since {name!r} is not an element up to Bk")
            inner = {name: 1}
        elif closing and closing.pop() == name:
            inner = groups.pop()
        else:
            raise ValueError("has brackets that do not match")
        groups[-1].update({symbol: count * amount for symbol, count in inner.items()})
        spelling += f"{name}{amount}"
    if position < len(text) or not text:
        raise ValueError("is not a formula such as Fe0.6Ni0.4 or Ca3(PO4)2")
    if closing:
        raise ValueError("has brackets that do not match")
    return _Part(Fraction(leading[1] if leading else 1), +groups[0], spelling)
