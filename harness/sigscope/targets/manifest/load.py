"""Reads a manifest, and the files that it extends."""

import re
import tomllib
from dataclasses import dataclass, field
from pathlib import Path

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from sigscope.host.files import read_text
from sigscope.model.errors import SigscopeError, suggestion
from sigscope.targets.finding import in_any_case
from sigscope.targets.manifest.locate import line_of
from sigscope.targets.manifest.model import Manifest
from sigscope.targets.manifest.spelling import KeyProblemError, Keys, respell
from sigscope.targets.pqm4 import real_path

FILE_NAME = "sigscope.toml"
MAX_MIB = 1
MAX_EXTENDS_DEPTH = 16
MAX_KEY_PARTS = 32

# tomllib takes time and memory that grow with the square of a key's parts.
_KEY_PART = r"""[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+"""
_ABSURD_KEY = re.compile(rf"(?:^|[{{,\[])(?:{_KEY_PART}\.){{{MAX_KEY_PARTS}}}", re.MULTILINE)
_WANTED = {
    "string_type": "must be text in quotes",
    "list_type": 'must be a list, such as ["a", "b"]',
    "tuple_type": "must be a list of two numbers",
    "int_type": "must be a whole number",
    "int_parsing": "must be a whole number",
    "dict_type": "must be a table",
    "model_type": "must be a table",
    "string_pattern_mismatch": "must be a C name",
    "missing": "is missing. Add it",
}


@dataclass(frozen=True)
class ManifestFile:
    path: Path
    root: Path
    """The folder that its paths start from."""
    manifest: Manifest
    text: str = field(default="", repr=False)
    """Empty for a target that has no manifest."""

    def line(self, *keys: str | int) -> int | None:
        return line_of(self.text, keys)

    def error(self, keys: Keys, problem: str) -> SigscopeError:
        return _error(self.path, self.text, keys, problem)


def _error(path: Path, text: str, keys: Keys, problem: str) -> SigscopeError:
    line = line_of(text, keys)
    key = ".".join(key[:80] for key in keys if isinstance(key, str) and key != "[key]")
    ending = "" if problem.endswith((".", "?")) else "."
    return SigscopeError(f"{path}{f':{line}' if line else ''}: {key}: {problem}{ending}")


def _syntax_error(path: Path, text: str, error: ValueError) -> SigscopeError:
    position = re.search(r" \(at (?:line (\d+), column \d+|end of document)\)", str(error))
    lines = text.rstrip().split("\n")
    number = min(int(position[1]), len(lines)) if position and position[1] else len(lines)
    line = lines[number - 1]
    if re.search("[“”‘’]", line):
        advice = 'Use straight quotes (").'
    elif line.startswith("```"):
        advice = "Remove the code fence that was pasted with it."
    elif "\u00a0" in line:
        advice = "Replace the no-break spaces on that line with plain ones."
    elif "\\" in line:
        advice = "Write / in paths, or put text with backslashes in single quotes."
    elif "overwrite" in str(error) or "twice" in str(error):
        advice = "Give each key and each table once."
    else:
        advice = 'Lines look like name = "text" or sources = ["a.c", "b.c"].'
    problem = str(error).replace(position[0], "") if position else "a number is far too long"
    return SigscopeError(f"{path}:{number}: not valid TOML: {problem}. {advice}")


def _problem(details: ErrorDetails) -> str:
    plain = details["msg"].removeprefix("Value error, ").replace("Input should", "must")
    return _WANTED.get(details["type"], plain)


def read_document(path: Path) -> ManifestFile:
    text = read_text(path, what="manifest", max_mib=MAX_MIB)
    if absurd := _ABSURD_KEY.search(text):
        line = text.count("\n", 0, absurd.start()) + 1
        raise SigscopeError(f"{path}:{line}: a key has over {MAX_KEY_PARTS} parts. Flatten it.")
    try:
        manifest = Manifest.model_validate(respell(tomllib.loads(text), Manifest))
    except KeyProblemError as error:
        raise _error(path, text, error.keys, str(error)) from None
    except ValidationError as error:
        first = error.errors()[0]
        raise _error(path, text, first["loc"], _problem(first)) from None
    except ValueError as error:
        raise _syntax_error(path, text, error) from None
    except RecursionError:
        raise SigscopeError(f"{path} nests far deeper than any manifest. Flatten it.") from None
    root = real_path(in_any_case(path.parent / manifest.root))
    if not root.is_dir():
        raise _error(path, text, ("root",), f"there is no folder {root}")
    return ManifestFile(path, root, manifest, text)


def _check_families(documents: tuple[ManifestFile, ...]) -> None:
    sets = [name for document in documents for name in document.manifest.sets]
    for document in documents:
        for index, family in enumerate(document.manifest.families):
            if family.like not in sets:
                problem = f"there is no [sets.{family.like}].{suggestion(family.like, sets)}"
                raise document.error(("families", index, "like"), problem)


def load(path: Path) -> tuple[ManifestFile, ...]:
    """The manifest's documents, each once and after those that it extends. Its own is last."""
    documents: dict[Path, ManifestFile] = {}

    def visit(current: Path, chain: tuple[Path, ...]) -> None:
        if current in documents:
            return
        document = read_document(current)
        for name in document.manifest.extends:
            parent = real_path(in_any_case(current.parent / name))
            if not parent.is_file():
                raise document.error(("extends",), f"there is no file {parent}")
            if parent in (*chain, current):
                raise document.error(("extends",), f"{name} leads back here. Break the cycle")
            if len(chain) >= MAX_EXTENDS_DEPTH:
                raise document.error(("extends",), f"files nest over {MAX_EXTENDS_DEPTH} deep")
            visit(parent, (*chain, current))
        documents[current] = document

    visit(real_path(path), ())
    loaded = tuple(documents.values())
    _check_families(loaded)
    return loaded
