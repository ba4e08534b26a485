"""How a rule names a function and a line of its source, so that it outlasts edits elsewhere."""

import re

STRING_LITERAL = re.compile(r'"(?:[^"\\\n]|\\.)*"')
_LITERAL_OR_COMMENT = re.compile(rf"""({STRING_LITERAL.pattern}|'"')|/\*(?s:.*?)(?:\*/|$)|//.*""")
_LITERAL_OR_LAYOUT = re.compile(rf"{_LITERAL_OR_COMMENT.pattern}|\s")


def fits(name: str, pattern: str) -> bool:
    """In a pattern, `*` stands for any characters. C++ names are full of the other wildcards."""
    return re.fullmatch(".*".join(map(re.escape, pattern.split("*"))), name) is not None


def without_comments(code: str) -> str:
    return _LITERAL_OR_COMMENT.sub(lambda match: match[1] or " ", code)


def bare_text(line: str) -> str:
    """Without what a formatter may change: spaces, comments, and braces at the ends."""
    return _LITERAL_OR_LAYOUT.sub(r"\1", line).strip("{}")


def same_text(line: str, wanted: str) -> bool:
    return bare_text(line) == bare_text(wanted)
