"""Fills in the variables of a script or makefile, as far as that needs no run."""

import re

_ASSIGNMENT = re.compile(r"(?m)^[ \t]*(\w+)[ \t]*[:?]?=[ \t]*(\S+)[ \t]*$")
_VARIABLE = re.compile(r"\$(?:[({](\w+)[)}]|(\w+))")
_OWN_FOLDER = re.compile(r"CURDIR|PWD|srcdir|\w+_SOURCE_DIR")


def with_plain_variables(text: str) -> str:
    """With the variables that it sets to one word."""
    values = dict(_ASSIGNMENT.findall(text))

    def value(variable: re.Match[str]) -> str:
        name = variable[1] or variable[2]
        return "." if _OWN_FOLDER.fullmatch(name) else values.get(name, variable[0])

    return _VARIABLE.sub(value, _VARIABLE.sub(value, text))
