"""Read the text of a constraint or a formula as a syntax tree. It is never run as code."""

import ast
import re
from collections.abc import Iterator

MAX_LENGTH = 5000  # characters; enough for a mixture of hundreds of ingredients
_NUMBER = r"(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?"
_LABEL = r"""'[^']*'|"[^"]*"|‘[^’]*’|“[^”]*”"""
_OPERATOR = r"[<>=!]=|\*\*|[-+*/^()\[\],<>=≤≥≠−×·]|(?i:and|or|not|in|nonzero)(?!\w)"
_SPELLINGS = {"=": "==", "≤": "<=", "≥": ">=", "≠": "!=", "−": "-", "×": "*", "·": "*", "^": "**"}


def syntax_tree(text: str, names: list[str], *, adds_names: bool = False) -> ast.expr:
    """Parse the text. Names may hold any character, so they become x0, x1, ... by position.

    adds_names: append an unknown word, or anything in backticks, to `names` instead of refusing it.

    The message of a ValueError is a clause, for the caller to put in a sentence.
    """
    if len(text) > MAX_LENGTH:
        raise ValueError(f"it is longer than {MAX_LENGTH:,} characters")
    return ast.parse(" ".join(_tokens(text, names, adds_names)), mode="eval").body


def position(node: ast.expr) -> int:
    """Return the position among the names of the one that a node stands for."""
    if not isinstance(node, ast.Name) or node.id == "nonzero":
        raise SyntaxError
    return int(node.id[1:])


def _tokens(text: str, names: list[str], adds_names: bool) -> Iterator[str]:
    bare = [name for name in names if name.strip() and not re.fullmatch(_NUMBER, name)]
    known = "|".join(map(re.escape, sorted(bare, key=len, reverse=True))) or "$^"
    pattern = rf"(`[^`]*`|(?:{known})(?!\w))|({_NUMBER})(?!\w)|({_LABEL})|({_OPERATOR})|(\w+|\S)"
    for name, number, label, operator, other in re.findall(pattern, text):
        if other[:1].isdigit():
            raise SyntaxError
        if number:
            yield repr(min(float(number), 1e308))
        elif label:
            yield repr(label[1:-1])
        elif operator:
            yield _SPELLINGS.get(operator, operator.lower())
        else:
            word = other or (name if name in names else name[1:-1])
            if word not in names and not adds_names:
                listed = ", ".join(map(repr, names[:30]))
                raise ValueError(f"{word!r} is none of {listed}, nor a label in quotes")
            if word not in names:
                if other and not other.isidentifier():
                    raise SyntaxError
                names.append(word)
            yield f"x{names.index(word)}"
