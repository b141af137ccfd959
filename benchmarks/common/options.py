"""The flags that several benchmarks take."""

import argparse
from pathlib import Path


def make_parser(description, *, data=None, effort=None):
    """`data` says what --data must hold, and `effort` is the default of --effort."""
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    if data is not None:
        parser.add_argument("--data", type=Path, required=True, help=f"the folder with {data}")
    if effort is not None:
        parser.add_argument("--effort", type=float, default=effort, help="Credent's effort")
    return parser


def add_subset(parser, flag, names):
    """A flag that picks some of the names or row numbers, and by default all."""
    names = list(names)
    parser.add_argument(flag, nargs="+", type=type(names[0]), choices=names, default=names)
