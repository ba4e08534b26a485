"""Reads a target's API header: its prototypes, its macros and the sizes that it declares."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace

from sigscope.builders.compile import BuildError, compile_unit, preprocess
from sigscope.builders.compiler import Compiler
from sigscope.builders.elf import size_words
from sigscope.host import paths
from sigscope.host.store import cached_text
from sigscope.model import interfaces
from sigscope.model.errors import SigscopeError
from sigscope.model.interface import Interface, Sizes
from sigscope.model.interfaces import kernel
from sigscope.targets.finding import CXX_SUFFIXES, code_of
from sigscope.targets.layout import API_HEADER, FRAMEWORK_HEADERS
from sigscope.targets.manifest.model import MAX_SIZE_BYTES
from sigscope.targets.recipe import Recipe
from sigscope.targets.units import Settings, Unit

ENTRY_SOURCES = paths.RUNNER / "entry"

_LIBOQS_ENDINGS = {
    "enc": "encaps",
    "dec": "decaps",
    "PUBLICKEYBYTES": "length_public_key",
    "SECRETKEYBYTES": "length_secret_key",
    "CIPHERTEXTBYTES": "length_ciphertext",
    "BYTES": "length_shared_secret",
}


def _spellings(prefix: str, name: str) -> list[str]:
    """Some code prefixes only its functions or its sizes. Some drops crypto_kem_ and the like."""
    short = re.sub(r"^(crypto_[a-z]+|CRYPTO)_", "", name)
    endings = [name, short, _LIBOQS_ENDINGS.get(short, short)] if prefix else []
    spelt = [prefix + ending for ending in endings]
    return list(dict.fromkeys([*spelt[:1], name, *spelt[1:]]))


class ApiError(SigscopeError):
    """The message follows "TARGET does not build: "."""


@dataclass(frozen=True)
class Header:
    """What the API header, or two read together, declare. With no `files`, there is none."""

    files: tuple[str, ...]
    prefix: str
    expansions: dict[str, str]
    text: str = ""
    reading: Unit | None = None
    """It compiles to the text and the expansions."""

    def spellings(self, name: str) -> list[str]:
        return _spellings(self.prefix, name)

    def expansion(self, spelling: str) -> str:
        return self.expansions.get(spelling, spelling)

    def parameters(self, symbol: str) -> list[str] | None:
        found = re.search(rf"\b{re.escape(symbol)}\s*\(((?:[^()]|\([^()]*\))+)\)", self.text)
        return found[1].split(",") if found else None

    def size_macro(self, name: str) -> str | None:
        for spelling in self.spellings(name):
            is_macro = self.expansion(spelling) != spelling
            if is_macro or re.search(rf"\b{spelling}\b", self.text):
                return spelling
        return None

    def has_sizes(self, interface: Interface) -> bool:
        return all(self.size_macro(size.macro) for size in interface.sizes)

    def has_prototypes(self, interface: Interface) -> bool:
        spellings = self.spellings(interface.operations[0].function)
        return any(self.parameters(self.expansion(each)) for each in spellings)

    @property
    def completeness(self) -> tuple[bool, bool]:
        """Whether it has the sizes and the prototypes of the interface that it fits best."""
        schemes = interfaces.schemes().values()
        return max((self.has_sizes(each), self.has_prototypes(each)) for each in schemes)


def _probes(name: str, recipe: Recipe, settings: Settings, files: tuple[str, ...]) -> list[Unit]:
    """entry/NAME.c on these headers: as C, and then as C++ if the target may be."""
    macros = zip(("SGS_HEADER", "SGS_SECOND_HEADER"), files, strict=False)
    defines = tuple(f"{macro}=<{file}>" for macro, file in macros)
    # GCC refuses ASan's settings once it is off.
    flags = (flag for flag in settings.flags if not flag.startswith("-fasan-"))
    probe = replace(settings, flags=(*flags, "-fno-lto", "-fno-sanitize=all", "-w"))
    probe += Settings(defines=defines)
    source = ENTRY_SOURCES / f"{name}.c"
    units = [Unit(source, probe)]
    if recipe.prebuilt or any(unit.source.suffix in CXX_SUFFIXES for unit in recipe.units):
        units.append(Unit(cached_text(f"{name}.cpp", source.read_text()), probe))
    return units


def own_header(settings: Settings, name: str) -> str | None:
    folders = (folder for folder in settings.include_dirs if folder != FRAMEWORK_HEADERS)
    return next((code_of(folder / name) for folder in folders if (folder / name).is_file()), None)


def _names_of_interest(recipe: Recipe) -> list[str]:
    schemes = interfaces.schemes().values()
    functions = (each.name for scheme in schemes for api in scheme.apis for each in api.functions)
    macros = (size.macro for scheme in schemes for size in scheme.sizes)
    own = (each.symbol for each in (recipe.call, recipe.preparation) if each)
    kernel_macros = (size.macro for size in kernel.describe(has_own_maker=False).sizes)
    return [
        name
        for name in dict.fromkeys([*functions, *macros, *kernel_macros, *own, recipe.setup])
        if name
    ]


def _prefix_in(code: str) -> str:
    prefixes = set()
    for scheme in interfaces.schemes().values():
        for size in scheme.sizes[:1]:
            prefixes.update(re.findall(rf"define\s+(\w+){size.macro}\b", code))
        prefixes.update(re.findall(rf"\bint\s+(\w+){scheme.operations[0].function}\s*\(", code))
    return prefixes.pop() if len(prefixes) == 1 else ""


def read_header(
    compiler: Compiler, recipe: Recipe, settings: Settings, files: tuple[str, ...]
) -> Header:
    code = "\n".join(own_header(settings, name) or "" for name in files)
    prefix = recipe.prefix or _prefix_in(code)
    names = sorted(
        {each for name in _names_of_interest(recipe) for each in _spellings(prefix, name)}
    )
    asking = settings + Settings(defines=(f"SGS_NAMES={';'.join(names)}",))
    errors = []
    for unit in _probes("names", recipe, asking, files):
        try:
            text, _, answer = preprocess(compiler, unit).rpartition("sigscope_names")
        except BuildError as error:
            errors.append(error)
            continue
        expansions = (part.strip() for part in answer.split('"', 1)[1].split(";"))
        found = {name: each.rstrip('"') for name, each in zip(names, expansions, strict=False)}
        reading = Unit(unit.source, unit.settings + Settings(flags=("-E", "-P")))
        return Header(files, prefix, found, text, reading)
    raise errors[-1]


def find_header(compiler: Compiler, recipe: Recipe, settings: Settings) -> Header:
    """Without `header`: api.h, unless a usual neighbour adds the sizes or prototypes it lacks."""
    if recipe.header:
        return read_header(compiler, recipe, settings, (recipe.header,))
    names = (API_HEADER, *(name for each in interfaces.schemes().values() for name in each.headers))
    present = [name for name in names if own_header(settings, name) is not None]
    pairs = [(API_HEADER, name) for name in present[1:] if API_HEADER in present]
    headers: list[Header] = []
    for files in [*((name,) for name in present), *pairs]:
        try:
            headers.append(read_header(compiler, recipe, settings, files))
        except BuildError:
            if files == (API_HEADER,) and not recipe.prebuilt and not recipe.call:
                raise
            continue
        if all(headers[-1].completeness):
            return headers[-1]
    return max(headers, key=lambda each: each.completeness, default=Header((), recipe.prefix, {}))


def _no_sizes(recipe: Recipe, header: Header, interface: Interface) -> ApiError:
    *first, last = (size.key for size in interface.sizes)
    keys = f"{', '.join(first)} and {last}" if first else last
    if recipe.prebuilt and not recipe.units and not recipe.header:
        order = ",".join(size.name.upper() for size in interface.sizes)
        return ApiError(
            f"its sizes are unknown. Give --sizes {order}, put its api.h beside it, or set "
            f"{keys} in a manifest."
        )
    if not header.files:
        return ApiError(
            f"there is no {API_HEADER} in its folder or its `include_dirs`. Add the folder that "
            f"has it, name another `header`, or set {keys}."
        )
    missing = next(size.macro for size in interface.sizes if not header.size_macro(size.macro))
    return ApiError(
        f"{header.files[0]} does not define {header.prefix}{missing}. Set `prefix`, `header` or "
        f"`defines`, or else {keys}."
    )


def find_sizes(
    compiler: Compiler,
    recipe: Recipe,
    settings: Settings,
    header: Header,
    interface: Interface,
    known: Mapping[str, int],
) -> Sizes:
    """`known` holds, by key, those that the header need not give."""
    if all(size.key in known for size in interface.sizes):
        return {size.name: known[size.key] for size in interface.sizes}
    values = [known.get(size.key) or header.size_macro(size.macro) for size in interface.sizes]
    if not all(values):
        raise _no_sizes(recipe, header, interface)
    asking = Settings(
        defines=(f"SGS_SIZE_LIST={','.join(f'(uint64_t)({each})' for each in values)}",)
    )
    errors = []
    for unit in _probes("sizes", recipe, settings + asking, header.files):
        try:
            found = dict(
                zip(interface.sizes, size_words(compile_unit(compiler, unit)), strict=False)
            )
        except BuildError as error:
            errors.append(error)
            continue
        if found and all(0 < value <= MAX_SIZE_BYTES for value in found.values()):
            return {size.name: value for size, value in found.items()}
        given = ", ".join(f"{size.title} {found.get(size, 0)}" for size in interface.sizes)
        raise ApiError(
            f"{header.files[0]} gives these bytes: {given}. Each must be a constant from 1 byte "
            "to 1 GiB: check `defines`."
        )
    raise errors[-1]
