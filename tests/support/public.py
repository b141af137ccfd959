"""The public names, and the methods and properties that Credent gives their classes."""

import inspect
from functools import cached_property

import credent

PACKAGES = {"credent": credent} | {
    f"credent.{name}": getattr(credent, name)
    for name in dir(credent)
    if name not in credent.__all__
}
NAMES = {
    f"{package}.{name}": getattr(module, name)
    for package, module in PACKAGES.items()
    for name in module.__all__
}


def members(cls):
    for name, member in inspect.getmembers(cls):
        is_code = inspect.isroutine(member) or isinstance(member, property | cached_property)
        function = getattr(member, "fget", getattr(member, "func", member))
        if is_code and not name.startswith("_") and function.__module__.startswith("credent"):
            yield name, member


MEMBERS = {
    f"{name}.{attribute}": member
    for name, cls in NAMES.items()
    if inspect.isclass(cls)
    for attribute, member in members(cls)
}
