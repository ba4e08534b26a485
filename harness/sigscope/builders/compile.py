"""Compiles and links through the cache."""

import os
import re
from collections.abc import Sequence
from itertools import takewhile
from pathlib import Path

from sigscope.builders.cache import UNKNOWN_INPUT, cached, inputs_of
from sigscope.builders.compiler import Compiler
from sigscope.host import cpu, paths
from sigscope.host.tools import run_tool
from sigscope.model.errors import SigscopeError
from sigscope.targets.finding import ASSEMBLY_SUFFIXES, CXX_SUFFIXES, normal
from sigscope.targets.flags import anchored, for_language, paths_in
from sigscope.targets.units import Unit

_FIRST_ERROR = re.compile(
    r"\b(error|Error|ERROR)(\[\w+\])?: |CMake Error|undefined reference|multiple definition|"
    r"cannot find|recompile with|not recognized|incompatible"
)
_NOT_AN_ERROR = re.compile(r": (warning|note): |^ +\d* +\| |^collect2|linker command failed")
# Where a macro supplies the name, these match with an empty one, or with one of no file.
_ASSEMBLER_INCLUDE = re.compile(
    rb'(?<![\w\])])\.(?:include|incbin)\b(?:\s*(\\?")([^"\\\n]+)\1(?!\s*\w))?'
    rb"|\\[nt]\.(?:include|incbin)\b",
    re.IGNORECASE,
)
_HAS_INCLUDE = re.compile(rb'(?<!define )__has_include\s*\(\s*(?:[<"]([^>"\n]+))?')
# They would change the dependency file, which is ours to ask for.
_DEPENDENCY_FLAGS = ("-MD", "-MMD", "-MP")
_SYSTEM_HEADER_DIRS = (Path("/usr/local/include"), Path("/usr/include"))
_HEADER_PATHS = ("CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH")


class BuildError(SigscopeError):
    """The compiler or the linker failed. `log` is all that it said."""

    def __init__(self, log: str, otherwise: str | None = None) -> None:
        lines = log.strip().splitlines() or ["the compiler failed without a message"]
        errors = (line for line in lines if not _NOT_AN_ERROR.search(line))
        first = next(filter(_FIRST_ERROR.search, errors), otherwise or lines[0])
        # CMake and rustc say what, or where, on the lines that follow.
        if first in lines and re.match(r"CMake Error.*:$|error(\[\w+\])?: ", first):
            following = takewhile(lambda line: line[:1] == " ", lines[lines.index(first) + 1 :])
            first = " ".join([first, *(line.strip() for line in following if "|" not in line)][:4])
        super().__init__(first)
        self.log = log


def _run(command: Sequence[str | Path], output: Path) -> None:
    """Away from the user's folder, where the assembler would look first and flags may write."""
    # Temporary files, such as those of link-time optimisation, are then known for no inputs.
    scratch = {"TMPDIR": str(output.parent)}
    finished = run_tool([*command, "-o", output], cwd=paths.cache_dir(), environment=scratch)
    if finished.returncode or not output.exists():
        raise BuildError(finished.stderr + finished.stdout)


def arguments_of(unit: Unit) -> list[str]:
    settings, suffix = unit.settings, unit.source.suffix
    is_cxx = suffix in CXX_SUFFIXES or "-xc++" in settings.flags
    flags = for_language(anchored(settings.flags, Path.cwd()), cxx=is_cxx)
    # Unlike #include, the assembler's .include does not look beside its file.
    beside = (unit.source.parent,) if suffix in ASSEMBLY_SUFFIXES else ()
    return [
        *(flag for flag in flags if flag not in _DEPENDENCY_FLAGS),
        *(f"-D{define}" for define in settings.defines),
        *(f"-I{folder.absolute()}" for folder in (*settings.include_dirs, *beside)),
    ]


def _unescaped(word: str) -> str:
    return re.sub(r"\\([ \t#])", r"\1", word).replace("$$", "$")


def _read_by_preprocessor(depfile: Path) -> list[Path]:
    if not depfile.exists():
        return []
    rule = os.fsdecode(depfile.read_bytes()).replace("\\\n", " ").partition(":")[2]
    words = re.findall(r"(?:\\.|[^ \t\n])+", rule)
    return [paths.cache_dir() / _unescaped(word) for word in words]


def _with_unlisted(files: Sequence[Path], search_dirs: Sequence[Path]) -> set[Path]:
    """Adds what .include, .incbin and __has_include may find, which no dependency file lists."""
    seen: set[Path] = set()
    waiting = list(files)
    while waiting:
        path = waiting.pop()
        if path in seen:
            continue
        seen.add(path)
        if path.is_file() and not path.is_relative_to("/usr"):
            content = path.read_bytes()
            folders = (path.parent, *search_dirs)
            embedded = [os.fsdecode(name) for _, name in _ASSEMBLER_INCLUDE.findall(content)]
            probed = list(map(os.fsdecode, _HAS_INCLUDE.findall(content)))
            found = (any(map(os.path.isfile, (top / n for top in folders))) for n in embedded)
            if "" in probed or not all(found):
                seen.add(UNKNOWN_INPUT)
            waiting += (
                Path(os.path.normpath(top / name)) for name in embedded if name for top in folders
            )
            seen.update(
                top / name for name in probed if name for top in (*folders, *_SYSTEM_HEADER_DIRS)
            )
    return seen


def _identity(compiler: Compiler, arguments: Sequence[str]) -> list[object]:
    identity: list[object] = [compiler.identity, arguments]
    if any(argument.endswith("=native") for argument in arguments):
        identity += [cpu.model_name(), sorted(cpu.features())]
    return identity


def _named(arguments: Sequence[str], variables: Sequence[str]) -> tuple[list[Path], list[Path]]:
    """The files that the arguments name, and the folders that they and the variables name."""
    named = paths_in(arguments)
    listed = (name for variable in variables for name in os.environ.get(variable, "").split(":"))
    files = [path for path in named if path.is_file()]
    folders = [*(path for path in named if path not in files), *map(Path, filter(None, listed))]
    return files, folders


def _compile(compiler: Compiler, unit: Unit, stage: Sequence[str], suffix: str) -> Path:
    arguments = [*arguments_of(unit), *stage, str(unit.source.absolute())]
    files, folders = _named(arguments, _HEADER_PATHS)

    def make(output: Path) -> set[Path]:
        depfile = output.with_suffix(".d")
        _run([*compiler.command, *arguments, "-MD", "-MT", "all", "-MF", depfile], output)
        if any(_ASSEMBLER_INCLUDE.search(os.fsencode(word)) for word in unit.settings.defines):
            return {UNKNOWN_INPUT}
        return _with_unlisted([*files, *_read_by_preprocessor(depfile)], folders)

    return cached(_identity(compiler, arguments), suffix, make, [*folders, _SYSTEM_HEADER_DIRS[0]])


def compile_unit(compiler: Compiler, unit: Unit) -> Path:
    return _compile(compiler, unit, ["-c"], ".o")


def files_read_by(compiler: Compiler, units: Sequence[Unit]) -> set[Path]:
    inputs = {path for unit in units for path in inputs_of(compile_unit(compiler, unit))}
    return set(filter(Path.is_file, map(normal, inputs | {unit.source for unit in units})))


def preprocess(compiler: Compiler, unit: Unit, *, marks_lines: bool = False) -> str:
    options = ["-E"] if marks_lines else ["-E", "-P"]
    return _compile(compiler, unit, options, ".i").read_text(errors="replace")


def objcopy(compiler: Compiler, made: Path, options: Sequence[str]) -> Path:
    def make(output: Path) -> list[Path]:
        finished = run_tool([compiler.tool("objcopy"), *options, made, output])
        if finished.returncode:
            raise BuildError(finished.stderr)
        return [made]

    return cached([made, options], ".o", make)


def _members_if_thin(compiler: Compiler, path: Path) -> list[Path]:
    """A thin archive holds only the names of its objects."""
    if path.suffix != ".a":
        return []
    with path.open("rb") as file:
        if file.read(7) != b"!<thin>":
            return []
    return list(map(Path, run_tool([compiler.tool("ar"), "t", path]).stdout.splitlines()))


def link(compiler: Compiler, arguments: Sequence[str], suffix: str) -> Path:
    arguments = anchored(arguments, Path.cwd())
    files, folders = _named(arguments, ["LIBRARY_PATH"])

    def make(output: Path) -> list[Path]:
        depfile = output.with_suffix(".d")
        _run([*compiler.command, *arguments, "-Xlinker", f"--dependency-file={depfile}"], output)
        # After the rule, each input is named again on a line of its own. Only lld escapes it.
        lines = os.fsdecode(depfile.read_bytes()).splitlines()
        names = {line[:-1] for line in lines if line.endswith(":")}
        spellings = (
            paths.cache_dir() / each for name in names for each in (name, _unescaped(name))
        )
        read = {*files, *filter(Path.is_file, spellings)}
        return [*read, *(member for path in read for member in _members_if_thin(compiler, path))]

    return cached(_identity(compiler, arguments), suffix, make, folders)
