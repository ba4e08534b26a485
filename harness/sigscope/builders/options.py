"""The user's choices for a build, and the back end that follows from them."""

import shlex
from dataclasses import dataclass, replace

from sigscope.builders.compiler import Compiler
from sigscope.host import cpu, notices
from sigscope.model.cores import Core
from sigscope.model.errors import SigscopeError, suggestion
from sigscope.targets.layout import isa_in_name
from sigscope.targets.recipe import is_automatic
from sigscope.targets.target import Target

DISPATCH = "dispatch"
MIXED = "mixed"
"""Of a project whose build lets only some files use vector instructions."""
PREBUILT = "prebuilt"
"""In place of a back end, for code that someone else compiled."""


@dataclass(frozen=True)
class BuildOptions:
    cc: str | None = None
    cflags: tuple[str, ...] = ()
    isa: str | None = None
    options: tuple[str, ...] = ()
    default_isa_limit: str = cpu.ISAS[-1]
    """The most demanding back end to pick when `isa` is not given; valgrind stops at avx2."""
    sizes: tuple[int, ...] = ()
    """For a prebuilt library that declares none."""
    bare_api: str | None = None
    """An API of the target to call as it is, with no shim."""
    every_api: bool = False
    """For an audit: the functions of the other APIs are operations too."""
    core: Core | None = None
    """The emulated core to build for, in place of this machine."""


def require_runnable(isa: str) -> None:
    if isa in cpu.ISAS and (missing := cpu.missing_features(isa)):
        raise SigscopeError(
            f"this CPU lacks {', '.join(missing).upper()}, so it cannot run the {isa} back end. "
            f"Use --isa {cpu.runnable_isas()[-1]}."
        )


def back_ends_of(target: Target) -> list[str]:
    """Without [isa] tables, a folder called avx2 or the like is taken at its word."""
    if target.isas or not is_automatic(target.layers()):
        return target.isas
    return list(filter(None, [isa_in_name(target.root)]))


def choose_isa(target: Target, options: BuildOptions, compiler: Compiler) -> str:
    offered = back_ends_of(target)
    if not offered:
        return options.isa or "portable"
    if options.isa is None and DISPATCH in offered and compiler.is_x86:
        return DISPATCH
    limit = options.isa or (options.default_isa_limit if compiler.is_x86 else "portable")
    allowed = cpu.ISAS[: cpu.ISAS.index(limit) + 1]
    usable = [isa for isa in allowed if isa in offered]
    if options.isa is None:
        usable = [isa for isa in usable if not cpu.missing_features(isa)]
    if not usable:
        raise SigscopeError(
            f"{target.id} has no back end for this CPU and --isa. It has: {', '.join(offered)}."
        )
    if options.isa and usable[-1] != options.isa:
        notices.log.warning(
            f"{target.id} has no {options.isa} back end, so it is built as {usable[-1]}."
        )
    return usable[-1]


def check_option_names(target: Target, options: BuildOptions) -> None:
    for name in options.options:
        if name not in target.option_names:
            known = ", ".join(target.option_names) or "none"
            raise SigscopeError(
                f"{target.id} has no option {name!r}.{suggestion(name, target.option_names)} "
                f"Its options: {known}."
            )


def scanned_options(options: BuildOptions, target: Target) -> BuildOptions:
    """With what a scan set for this target."""
    scanned, flags = target.scanned, list(options.cflags)
    flags += shlex.split(scanned.get("cflags", ""))
    for setting, value in scanned.items():
        if setting.startswith("-D"):
            flags += [f"-U{setting[2:]}", f"{setting}={value}"]
    cc, isa = scanned.get("cc", options.cc), scanned.get("isa", options.isa)
    return replace(options, cc=cc, isa=isa, cflags=tuple(flags))
