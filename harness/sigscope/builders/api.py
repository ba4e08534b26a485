"""Finds which interface a target has, in which API, and the linker's names of its functions."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache

from sigscope.builders.compile import BuildError
from sigscope.builders.header import ApiError, Header
from sigscope.builders.locations import demangled
from sigscope.builders.symbols import linker_names
from sigscope.model import interfaces
from sigscope.model.errors import suggestion
from sigscope.model.interface import Api, Interface, Operation
from sigscope.model.interfaces import function, kernel
from sigscope.targets.recipe import Recipe

Defined = frozenset[str] | None
"""What the target's code defines. None goes by the header alone."""

STATIC_ALIAS = "sigscope_static_"
"""Before the name of a function that had to be exposed."""

_NARROW_LENGTH = re.compile(
    r"(?:^|,)\s*(unsigned(?:\s+int)?|int|u?int32_t)\s*\*\s*(?:\w*len\w*\s*)?(?:,|$)"
)


@dataclass(frozen=True)
class OtherCall:
    """A function of another API, which the entry calls as it is."""

    api: str
    operation: Operation
    """Its `function` is the linker's name."""
    length_type: str
    signer: Operation | None = None
    """Of a verifier."""


@dataclass(frozen=True)
class Binding:
    interface: Interface
    api: Api
    functions: tuple[str, ...]
    """The linker's names of api.functions."""
    prefix: str
    length_type: str
    setup: str | None
    exported: tuple[str, ...]
    """The name of every API that the code has, this one first."""
    others: tuple[OtherCall, ...] = ()
    """They are the last of the interface's operations, in a build of every API."""
    left_out: tuple[str, ...] = ()
    """By such a build: the signers that fit no API, or not the one that the manifest picks."""

    @property
    def symbols(self) -> tuple[str, ...]:
        """Of every function that the entry calls, the set-up aside."""
        others = (each.operation.function for each in self.others)
        return tuple(dict.fromkeys((*self.functions, *others)))

    @property
    def own_operations(self) -> tuple[Operation, ...]:
        return self.interface.operations[: len(self.functions)]


@cache
def mangled_parameters(symbol: str) -> list[str] | None:
    """No text says which overload a symbol is. A length that is no `long long` is a `size_t`."""
    [name] = demangled([symbol])
    listed = re.search(r"\((.+)\)", name or "")
    return (
        re.sub(r"unsigned (long|int)(?! long)", "size_t", listed[1]).split(",") if listed else None
    )


def candidates_for(header: Header, name: str, defined: Defined) -> Iterator[tuple[str, int | None]]:
    """Each linker's name that the function may have, and its declared number of parameters."""
    for symbol in map(header.expansion, header.spellings(name)):
        parameters = header.parameters(symbol)
        count = len(parameters) if parameters else None
        if defined is not None:
            for found in linker_names(symbol, defined):
                own = mangled_parameters(found) if found != symbol else None
                yield found, len(own) if own else count
        elif count:
            yield symbol, count


def linker_name(header: Header, name: str, defined: Defined) -> str | None:
    """Of a function that a manifest names."""
    if defined is not None and STATIC_ALIAS + name in defined:
        return STATIC_ALIAS + name
    return next((symbol for symbol, _ in candidates_for(header, name, defined)), None)


def _prefixes(interface: Interface, defined: Defined) -> list[str]:
    first = interface.operations[0].function
    return sorted(name.removesuffix(first) for name in defined or () if name.endswith(first))


def choose_interface(recipe: Recipe, header: Header, defined: Defined) -> Interface:
    if recipe.call:
        try:
            return function.describe(recipe.call, recipe.preparation)
        except ValueError as error:
            raise ApiError(f"{error}.") from None
    if recipe.is_kernel:
        return kernel.describe(has_own_maker=kernel.OWN_MAKER in (defined or ()))
    if recipe.interface:
        return interfaces.schemes()[recipe.interface]

    def fit(interface: Interface) -> tuple[bool, bool, bool, bool, int]:
        keys = {size.key for size in interface.sizes}
        allowed = keys >= set(recipe.sizes) and recipe.api in (
            "",
            *(a.name for a in interface.apis),
        )
        first = interface.operations[0].function
        has_code = any(candidates_for(header, first, defined)) or bool(
            _prefixes(interface, defined)
        )
        # One interface's size macros may all be among another's.
        sized = not has_code and header.has_sizes(interface)
        # After a prefix, a plain `keypair` may be the first function of either.
        later = (each.name for api in interface.apis for each in api.functions[1:])
        has_more = any(any(candidates_for(header, name, defined)) for name in later)
        # A KEM may have a `verify` too, which compares ciphertexts.
        is_whole = any(
            all(any(candidates_for(header, each.name, defined)) for each in api.functions)
            for api in interface.apis
        )
        return allowed, has_code, is_whole, has_code and has_more, len(keys) * sized

    return max(interfaces.schemes().values(), key=fit)


def _functions(
    header: Header, api: Api, defined: Defined, *, named: bool
) -> tuple[str, ...] | None:
    found = []
    for index, wanted in enumerate(api.functions):
        counts = [
            wanted.parameters,
            *([] if api.needs_prototype and index and not named else [None]),
        ]
        candidates = candidates_for(header, wanted.name, defined)
        found.append(next((symbol for symbol, count in candidates if count in counts), ""))
    return tuple(found) if all(found) else None


def _fitting(
    interface: Interface, header: Header, name: str, defined: Defined, *, context: bool
) -> tuple[Api, tuple[str, ...], Header] | None:
    for api in interface.apis:
        functions = _functions(header, api, defined, named=name == api.name)
        if functions and name in ("", api.name) and (api.takes_context or not context):
            return api, functions, header
    return None


def _scheme_api(
    recipe: Recipe, header: Header, interface: Interface, defined: Defined
) -> tuple[Api, tuple[str, ...], Header]:
    context, first = bool(recipe.context), interface.operations[0].function
    if found := _fitting(interface, header, recipe.api, defined, context=context):
        return found
    prefixes = _prefixes(interface, defined)
    if not header.has_prototypes(interface) and not recipe.prefix and len(prefixes) == 1:
        header = Header(header.files, prefixes[0], {}, header.text)
        if found := _fitting(interface, header, recipe.api, defined, context=context):
            return found
    if found := _fitting(interface, header, "", defined, context=context):
        raise ApiError(f'it has no {recipe.api} API. Set api = "{found[0].name}".')
    if _fitting(interface, header, "", defined, context=False):
        raise ApiError("it has no signer and verifier that both take a context. Remove `context`.")
    if declared := _fitting(interface, header, recipe.api, None, context=context):
        missing = next(name for name in declared[1] if not linker_names(name, defined or ()))
        raise BuildError(f"undefined reference to `{missing}'")
    spelt = header.expansion(header.prefix + first)
    if not any(candidates_for(header, first, defined)):
        seen = f" It defines {prefixes[0]}{first}." if prefixes else ""
        word = first.rpartition("_")[2]
        if not prefixes and (short := sorted(n for n in defined or () if n.endswith(f"_{word}"))):
            seen = f' It defines {short[0]}, for which prefix = "{short[0].removesuffix(word)}".'
        raise ApiError(f"nothing defines {spelt}.{seen} Check `prefix`, `header` and `sources`.")
    usual = (api for api in interface.apis if not api.takes_context)
    wanted = (
        " and ".join(f"{each.name} ({each.parameters} parameters)" for each in api.functions[1:])
        or f"not with {api.functions[0].parameters} parameters"
        for api in usual
    )
    raise ApiError(
        f"it has {spelt}, but it also needs {', or '.join(wanted)}. Check `sources`, or add a file "
        "to it that wraps its API."
    )


def _required(header: Header, name: str, defined: Defined, key: str) -> str:
    if found := linker_name(header, name, defined) or (name if defined is None else None):
        return found
    raise ApiError(
        f"nothing defines {name}.{suggestion(name, defined or ())} Correct `{key}`, or add its "
        "file to `sources` or its library to `prebuilt`."
    )


def _set_up_function(recipe: Recipe, header: Header, defined: Defined) -> str | None:
    if not recipe.setup:
        return None
    if recipe.libraries:  # It may be theirs, as only the linker can tell.
        return linker_name(header, recipe.setup, defined) or recipe.setup
    return _required(header, recipe.setup, defined, "setup")


def _other_apis(
    interface: Interface, header: Header, defined: Defined, own: Sequence[str]
) -> Iterator[str]:
    for api in interface.apis:
        # One name cannot have two shapes, though a header without prototypes suggests it.
        functions = _functions(header, api, defined, named=False)
        if functions and tuple(own) != functions:
            yield api.name


def length_type_in(parameters: str) -> str:
    return "size_t" if "size_t" in parameters else "unsigned long long"


def with_defined_lengths(binding: Binding, header: Header, sources: Iterable[str]) -> Binding:
    """Where the header has no prototype, the preprocessed sources say how wide a length is."""
    last = binding.functions[-1]
    if not binding.api.shim or header.parameters(last) or mangled_parameters(last):
        return binding
    found = (replace(header, text=text).parameters(last) for text in sources)
    return replace(binding, length_type=length_type_in(",".join(next(filter(None, found), ()))))


def bind(
    recipe: Recipe, header: Header, interface: Interface, defined: Defined, bare_api: str | None
) -> Binding:
    """`bare_api` names an API to call as it is: its functions are then the operations."""
    if interface.name != function.NAME:
        recipe = replace(recipe, api=bare_api, context="") if bare_api else recipe
        api, functions, header = _scheme_api(recipe, header, interface, defined)
    elif recipe.context:
        raise ApiError("a function takes no `context`. Pass one among its `arguments`.")
    else:
        (api,) = interface.apis
        functions = tuple(
            _required(header, each.name, defined, "functions") for each in api.functions
        )
    declared = ",".join(each for name in functions for each in header.parameters(name) or ())
    if interface.name != function.NAME and (narrow := _NARROW_LENGTH.search(declared)):
        raise ApiError(
            f"its API gives lengths through `{narrow[1]} *`, which is 32 bits wide. Change those "
            "parameters to `unsigned long long *` or `size_t *`, in the header and the code."
        )
    declared += ",".join(mangled_parameters(functions[-1]) or ())
    exported = dict.fromkeys([api.name, *_other_apis(interface, header, defined, functions)])
    if bare_api:
        interface = replace(interface, operations=api.operations or interface.operations)
        api = replace(api, shim=None, frame_bytes=0)
    return Binding(
        interface=interface,
        api=api,
        functions=functions,
        prefix=header.prefix,
        length_type="size_t" if interface.name == function.NAME else length_type_in(declared),
        setup=_set_up_function(recipe, header, defined),
        exported=tuple(exported),
    )
