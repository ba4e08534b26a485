"""Turns a failed build into its first error, and the manifest field likely to mend it."""

import os
import re
from collections.abc import Mapping
from pathlib import Path

from sigscope.builders.compile import BuildError
from sigscope.builders.locations import line_text
from sigscope.builders.own.calling import CommandError
from sigscope.host import paths
from sigscope.model.errors import SigscopeError
from sigscope.targets.finding import SOURCE_SUFFIXES, code_of, files_below, seems_to_define
from sigscope.targets.layout import is_pqclean
from sigscope.targets.target import Target

NEEDS_CPU_FEATURE = re.compile(
    r"target specific option mismatch|(requires|needs) target feature|needs isa option|"
    r"without AVX\w* enabled|instruction requires|instruction set not enabled"
)

_LIBRARY_OF_NAME = {
    r"(EVP|ERR|OPENSSL|RAND|BN|AES)_[A-Za-z_]*[a-z]": "crypto",
    r"SHA(1|224|256|384|512)(_[A-Z][a-z]+)?$": "crypto",
    r"__gmp": "gmp",
    r"sodium_": "sodium",
    r"mzd_": "m4ri",
}
_PACKAGE_OF_HEADER = {"openssl/": "libssl-dev", "gmp.h": "libgmp-dev", "m4ri/": "libm4ri-dev"}
_MISSING_FILE = re.compile(
    r"error: (.+): No such file|'(.+)' file not found|can't open (.+) for reading|"
    r"find include file '(.+)'"
)
_UNDEFINED = re.compile(r"undefined (?:reference to [`']|symbol: )([\w:]+)")
_UNDECLARED = re.compile(r"'(\w+)' (?:undeclared|was not declared)|undeclared identifier '(\w+)'")
_ADVICE = {
    r"\[-Werror": "It treats warnings as errors. Add --cflags=-w.",
    r"multiple definition|duplicate symbol": "Put one of the two files in `exclude`.",
    NEEDS_CPU_FEATURE.pattern: 'It needs a CPU feature: use --isa avx2, or flags = ["-mavx2"].',
    r"recompile with": "It reaches a variable of the C library or of a thread as only a program "
    "can. Give -fPIC to what is `prebuilt`, and use @GOTPCREL in assembly.",
    r"has thread-local": 'Make them plain variables, as with defines = ["_Thread_local="].',
    r"cannot find -lstdc\+\+": "Install the C++ library. For Cortex-M: sudo apt-get install "
    "libstdc++-arm-none-eabi-newlib",
    r"cannot find -l": "Install that library, or correct `libraries`. `prebuilt` takes a path.",
    r"unrecognized (command|option|argument)|unknown argument|invalid value|bad value": "Correct "
    "`flags` or --cflags.",
    r"#error|#include expects|expected \"FILENAME\"": "It likely wants a setting in `defines`.",
    r"no such instruction|unknown pseudo-op|invalid instruction|unknown directive": "If the file "
    "is for another CPU, put it in `exclude`.",
    r"not recognized|incompatible": "A file in `prebuilt` is damaged, or is for another CPU.",
}
_FOR_COMMON = (
    "Several files define that variable, as compilers allowed before 2020. Add --cflags=-fcommon, "
    'or flags = ["-fcommon"].'
)
_OTHERWISE = "Mend the code, or `exclude` the file if the scheme does not need it."


def library_for(symbol: str) -> str | None:
    """The well-known library that defines the name."""
    return next((name for form, name in _LIBRARY_OF_NAME.items() if re.match(form, symbol)), None)


def _relative(path: Path, root: Path) -> str:
    return os.path.relpath(path, root)


def _for_missing_file(name: str, root: Path) -> str:
    ending = "/" + name.replace("\\", "/").lower()
    found = [path for path in files_below(root) if str(path).lower().endswith(ending)]
    if exact := [path for path in found if str(path).endswith(f"/{name}")]:
        folders = [_relative(Path(str(path).removesuffix(name)), root) for path in exact[:4]]
        return f"Add {' or '.join(f'{folder!r}' for folder in folders)} to `include_dirs`."
    if found:
        return f"The file is {_relative(found[0], root)}: on Linux, #include must spell it so."
    for start, package in _PACKAGE_OF_HEADER.items():
        if name.startswith(start):
            return f"Install it: sudo apt-get install {package}"
    if re.fullmatch(r"crypto_[a-z]+_\w+\.h", name):
        return "It is a SUPERCOP subroutine: keep the folder in its tree, or add it to `sources`."
    if is_pqclean(root):
        return "Keep PQClean's common/ above this folder, or name it in `include_dirs`, `sources`."
    return (
        "Add its folder to `include_dirs`. If a macro makes its name, set `defines`; if a script "
        "makes the file, set `build`."
    )


def _for_undefined(symbol: str, root: Path, failures: Mapping[Path, BuildError]) -> str:
    for source, error in failures.items():
        if re.search(rf"\b{re.escape(symbol)}\b", code_of(source)):
            return f"{source.name} may define it, but does not compile: {error}"
    for path in (path for path in files_below(root) if path.suffix.lower() in (".asm", ".nasm")):
        if re.search(rf"\b{re.escape(symbol)}\b", code_of(path)):
            name = _relative(path, root)
            return (
                f"{name} has it, but was passed over, as the compiler cannot read NASM. Set "
                f'build = "nasm -f elf64 -o nasm.o {name}", prebuilt = ["nasm.o"] and `sources`.'
            )
    if symbol.endswith("randombytes_init"):
        return "It reseeds NIST's generator, so it needs the rng.c of its package. Add that file."
    if library := library_for(symbol):
        return f'Add "{library}" to `libraries`, or if it is there, check how the name is spelt.'
    sources = [path for path in files_below(root) if path.suffix in SOURCE_SUFFIXES]
    plain = re.sub(r".*(?=crypto_)", "", symbol)
    codes = ((path, code_of(path)) for path in sources)
    homes = [_relative(path, root) for path, code in codes if seems_to_define(code, plain)]
    if homes:
        return f"Add {' or '.join(map(repr, homes[:4]))} to `sources`, or check `defines`."
    if re.search("rand|rng|entropy", symbol, re.IGNORECASE):
        return f'If it is the source of random bytes, set rng = "{symbol}".'
    return "Add the file that defines it to `sources`, or its library to `libraries`."


def _is_common_variable(error: BuildError) -> bool:
    """One with no initial value. The linker names its line, or else its section."""
    place = re.search(r"([^:]+):(\d+): multiple definition", str(error))
    text = line_text(place[1], int(place[2])) if place else None
    is_bare = text is not None and text.endswith(";") and "=" not in text
    return is_bare or bool(re.search(r"\(\.bss.*multiple definition", str(error)))


def _for_own_build(error: CommandError) -> str:
    line = str(error)
    for start, package in _PACKAGE_OF_HEADER.items():
        if start in line or f"-l{package.removeprefix('lib').removesuffix('-dev')}" in line:
            return f"Install it: sudo apt-get install {package}"
    if absent := re.search(
        r"([\w.+-]+): (?:command )?not found|^make\S*: ([\w.+-]+): No such", line
    ):
        return f"Install {absent[1] or absent[2]}, or put it on the PATH."
    if re.search("No rule to make target|unknown target|No targets", line):
        return f"Correct `target` under [{error.tool}], or set `root` to hold all that it needs."
    if _MISSING_FILE.search(line):
        return (
            "Install the package or the submodule that has the file. If it lies outside the "
            "folder, set `root` to one that holds it."
        )
    if NEEDS_CPU_FEATURE.search(line):
        return "It needs a CPU feature: use --isa avx2."
    if re.search(r"unrecognized|unknown argument|bad value", line):
        return "It may be for another compiler or CPU. Try --cc clang, or the build's `options`."
    if _is_common_variable(error):
        return _FOR_COMMON
    if error.tool in ("make", "cmake"):
        return (
            f"Set `target` or `options` under [{error.tool}], or list the files in `sources` to do "
            "without that build."
        )
    return ""


def _advice(error: BuildError, root: Path, failures: Mapping[Path, BuildError]) -> str:
    line = str(error)
    if isinstance(error, CommandError):
        origin = "the `build` command" if error.tool == "build" else f"its own {error.tool} build"
        hint = error.advice or _for_own_build(error)
        return f"That is from {origin}, which ended with status {error.status}. {hint}".rstrip()
    if _is_common_variable(error):
        return _FOR_COMMON
    if "cannot execute 'cc1plus'" in line:
        cross = re.match(r"(?:\S*/)?(\w+-linux-gnu)-gcc", line)
        return f"Install a C++ compiler: sudo apt-get install g++{f'-{cross[1]}' if cross else ''}"
    if missing := _MISSING_FILE.search(line):
        name = next(filter(None, missing.groups()))
        if "names.c" in line or line.startswith(("<command", "<built-in")):
            return f"Correct `header`. {_for_missing_file(name, root)}"
        return _for_missing_file(name, root)
    if undefined := _UNDEFINED.search(line):
        return _for_undefined(undefined[1], root, failures)
    if (undeclared := _UNDECLARED.search(line)) and (undeclared[1] or undeclared[2]).isupper():
        name = undeclared[1] or undeclared[2]
        return (
            f'If its own build sets it with -D, add "{name}=…" to `defines`. If it is the '
            "system's, include its header, which under -std=c99 or c11 may need "
            '"_DEFAULT_SOURCE" in `defines`.'
        )
    return next((text for form, text in _ADVICE.items() if re.search(form, line)), _OTHERWISE)


def explained(
    target: Target, error: BuildError, failures: Mapping[Path, BuildError] | None = None
) -> SigscopeError:
    """`failures` are the files that were left out because they do not compile."""
    cached_object = re.escape(str(paths.cache_dir())) + r"/\w+/(?:\w+\.o:|\d+/tree(?=/))"
    line = re.sub(cached_object, "", str(error)).replace(f"{target.root}/", "")
    line = re.sub(r"^\S*\bld: ", "", line.replace(f"{paths.RUNNER}/entry/", ""))
    advice = _advice(error, target.root, failures or {})
    if (
        not target.documents[-1].text
        and "`" in advice
        and not target.documents[-1].manifest.prebuilt
    ):
        advice += " `sigscope init` drafts a manifest."
    return SigscopeError(f"{target.id} does not build: {line[:600]}\n  {advice}")
