"""Finds the functions of a scheme's other APIs, whatever the linker has come to call them."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from sigscope.builders.api import Binding, Defined, candidates_for, mangled_parameters
from sigscope.builders.compile import BuildError
from sigscope.builders.compiler import Compiler
from sigscope.builders.header import Header, own_header, read_header
from sigscope.builders.symbols import linker_names
from sigscope.host.store import cached_text
from sigscope.targets.finding import ASSEMBLY_SUFFIXES, code_of, seems_to_define
from sigscope.targets.recipe import Recipe
from sigscope.targets.units import Settings, Unit

_AFTER_NAME = r"\s*\([^;{}()]*\)\s*"


@dataclass(frozen=True)
class Renamings:
    headers: Sequence[Header]
    """The API header, and then the files that say what it leaves out."""
    texts: Sequence[str]
    """Of those files, before any macro is expanded."""
    defined: Defined
    first_function: str

    def _aliases(self, name: str) -> Iterator[str]:
        """By a macro that takes arguments, an assembler's label, or a wrapper."""
        for spelling in {each for header in self.headers for each in header.spellings(name)}:
            macro = rf"#\s*define\s+{spelling}(?:\([^()]*\))?[\s\\]+(\w+)"
            yield from (each for text in self.texts for each in re.findall(macro, text))
            for header in self.headers:
                start = rf"\b{re.escape(header.expansion(spelling))}{_AFTER_NAME}"
                yield from re.findall(rf'{start}_*asm_*\s*\(\s*"(\w+)"', header.text)
                wrapper = rf"\bstatic\b[^;{{}}]*{start}\{{\s*return\s+(\w+)\s*\("
                yield from re.findall(wrapper, header.text)

    def _prefixed(self, name: str) -> Iterator[str]:
        """A prefix that has a key generation of its own is another scheme's."""
        for symbol in (each for each in self.defined or () if each.endswith(name)):
            if symbol.removesuffix(name) + self.first_function not in (self.defined or ()):
                yield symbol

    def functions_called(self, name: str) -> dict[str, list[str] | None]:
        """Their linker's names, each with its parameters if a prototype gives them."""
        declared: dict[str, list[str] | None] = {}
        for header in self.headers:
            prototypes = (header.parameters(header.expansion(n)) for n in header.spellings(name))
            parameters = next(filter(None, prototypes), None)
            for symbol, _ in candidates_for(header, name, self.defined):
                declared[symbol] = declared.get(symbol) or parameters
        for alias in sorted({*self._aliases(name), *self._prefixed(name)}):
            parameters = next(filter(None, (each.parameters(alias) for each in self.headers)), None)
            for symbol in linker_names(alias, self.defined or ()):
                declared.setdefault(symbol, parameters)
        return {each: mangled_parameters(each) or declared[each] for each in declared}


def _with_lasting_macros(unit: Unit, text: str, names: Sequence[str]) -> tuple[str, Settings]:
    """The source, or a copy of it that does not undo its macros for these names."""
    kept = re.sub(rf"#\s*undef\s+({'|'.join(names)})\b", "", text)
    if kept == text:
        return str(unit.source), unit.settings
    beside = Settings(include_dirs=(unit.source.parent,))
    return str(cached_text(unit.source.name, kept)), beside + unit.settings


def renamings_of(
    compiler: Compiler,
    recipe: Recipe,
    settings: Settings,
    header: Header,
    binding: Binding,
    units: Sequence[Unit],
    defined: Defined,
) -> Renamings:
    """Reads the API header's usual neighbours, and the sources that define what it leaves out."""
    interface, header = binding.interface, replace(header, prefix=binding.prefix)
    names = {each.name for api in interface.other_apis for each in api.functions[1:]}
    missing = [
        spelling
        for name in names
        if not any(header.parameters(header.expansion(each)) for each in header.spellings(name))
        for spelling in header.spellings(name)
    ]
    texts = [own_header(settings, name) or "" for name in header.files]
    files = []
    for name in interface.headers:
        if any(each in (text := own_header(settings, name) or "") for each in missing):
            files.append((name, settings, text))
    for unit in (each for each in units if each.source.suffix not in ASSEMBLY_SUFFIXES):
        text = code_of(unit.source)
        if any(seems_to_define(text, each) for each in missing):
            files.append((*_with_lasting_macros(unit, text, missing), text))
    headers, recipe = [header], replace(recipe, prefix=header.prefix)
    for name, own_settings, text in files:
        with suppress(BuildError):  # Such as a test program, which the build leaves out.
            headers.append(read_header(compiler, recipe, own_settings, (name,)))
            texts.append(text)
    first = interface.operations[0].function
    return Renamings(headers, texts, defined, first)
