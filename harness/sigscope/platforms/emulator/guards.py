"""The functions that harness/runner/emulator/guards.h watches: their names, by address."""

import re

from sigscope.builders.artifact import Artifact
from sigscope.builders.compile import compile_unit, preprocess
from sigscope.builders.locations import function_symbols
from sigscope.builders.plan import BuildPlan
from sigscope.builders.symbols import symbols_of
from sigscope.model.anchors import STRING_LITERAL
from sigscope.targets.finding import ASSEMBLY_SUFFIXES

_CALL_IN_ASSEMBLY = re.compile(
    r"(?:\b|\\[nt])(?:blx?|call|jal)(?:\.w)?(?:\s|\\t)+(?:\w+,\s*)?(\w+)"
)
COPYING = (
    *("memcpy", "memmove", "memset"),
    *(
        f"__aeabi_{stem}{alignment}"
        for stem in ("memcpy", "memmove", "memset", "memclr")
        for alignment in ("", "4", "8")
    ),
)
_ON_BUFFERS = (*COPYING, "memcmp", "bcmp", "strlen", "strcmp", "explicit_bzero")


def _assembly_called_from_c(plan: BuildPlan) -> set[str]:
    """Code that only assembly calls, inline or not, may have a convention of its own."""
    written = [unit for unit in plan.units if unit.source.suffix in ASSEMBLY_SUFFIXES]
    objects = (compile_unit(plan.compiler, unit) for unit in written)
    defined, called = symbols_of(plan.compiler, *objects).defined, set[str]()
    for unit in (unit for unit in plan.units if defined and unit not in written):
        needed = symbols_of(plan.compiler, compile_unit(plan.compiler, unit)).needed
        if found := defined & needed:
            strings = STRING_LITERAL.findall(preprocess(plan.compiler, unit))
            inline = " ".join(each[1:-1] for each in strings)
            called |= found.difference(_CALL_IN_ASSEMBLY.findall(inline))
    return called


def guarded_functions(artifact: Artifact, *, copies: bool) -> dict[int, str]:
    """With `copies`, a fault in memcpy or its kin can be shown at the line that called it."""
    binding = artifact.plan.binding
    # The entry alone would not do, as it saves some registers itself. But the API may be inlined.
    names = {"sigscope_call", *binding.symbols, binding.setup, *(_ON_BUFFERS if copies else ())}
    names |= _assembly_called_from_c(artifact.plan)
    symbols = (each for each in function_symbols(artifact.path) if not each.is_label)
    # A name goes into an event as it is.
    return {s.address: s.name for s in symbols if s.name in names and s.name.isidentifier()}
