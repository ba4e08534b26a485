"""Which build of its own a target has: the one that its manifest names, or its folder's."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from sigscope.model.errors import SigscopeError
from sigscope.targets import pqm4
from sigscope.targets.finding import is_build_folder
from sigscope.targets.layout import is_pqclean
from sigscope.targets.recipe import Expander, is_automatic
from sigscope.targets.target import Placed, Target, last_text
from sigscope.targets.units import Settings

DATABASE = "compile_commands.json"
FILES_OF_TOOL = {
    "make": ("GNUmakefile", "makefile", "Makefile"),
    "cmake": ("CMakeLists.txt",),
    "cargo": ("Cargo.toml",),
}
_OTHER_BUILD_FILES = ("meson.build", "Makefile.am", "Makefile.in", "configure.ac")
_CHOICE = re.compile(
    r"(?<![\w-])-([DUO]|m[a-z]|f[a-z-]{4}|std|include)|(C|CXX|CPP)_?FLAGS|clang|_definitions\b|"
    r"compile_options|buildtype|optimization|AC_DEFINE|"
    # These leave the choice to another file.
    r"^\s*-?include\b|configure_file|custom_(command|target)|^\S+\.[chsS]\s*:|subdir|SUBDIRS|"
    r"\$[({]MAKE[)}]|^\t.*(\bc?make\s|\.(sh|py)\b)|ADD_SUBDIR|_DEFINITIONS|CONFIGURE_FILE",
    re.MULTILINE,
)
_KEYS = (*FILES_OF_TOOL, "build", "compile_commands")


@dataclass(frozen=True)
class OwnBuild:
    tool: str
    """make, cmake, cargo, build or compile_commands: the key of the manifest."""
    directory: Path
    text: str = ""
    """The command, the path of the database, or that of cargo's glue."""
    goals: tuple[str, ...] = ()
    options: tuple[str, ...] = ()
    added: Settings = Settings()  # noqa: RUF009 (it is frozen)
    """The manifest's flags and defines."""
    is_declared: bool = True
    kept: tuple[Path, ...] = ()
    """The files that count as the user's, though the build has a rule to make them."""


def build_file_in(folder: Path, tool: str) -> Path | None:
    return next(filter(os.path.isfile, (folder / name for name in FILES_OF_TOOL[tool])), None)


def tools_in(folder: Path) -> list[str]:
    """A database only records what another build did, so it counts where there is no other."""
    found = [tool for tool in FILES_OF_TOOL if build_file_in(folder, tool)]
    if "cmake" in found and is_build_folder(folder):  # CMake wrote that Makefile.
        found = ["cmake"]
    return found or (["compile_commands"] if database_in(folder) else [])


def database_in(folder: Path) -> Path | None:
    return next(filter(os.path.isfile, (folder / DATABASE, folder / "build" / DATABASE)), None)


def _makes_a_choice(file: Path) -> bool:
    return bool(_CHOICE.search(re.sub(r"#.*", "", file.read_text(errors="replace"))))


def chooses_settings(folder: Path, tool: str) -> bool:
    """Whether the folder's sources may be other code when they are compiled without the build."""
    file = build_file_in(folder, tool) if tool in FILES_OF_TOOL else None
    return file is None or _makes_a_choice(file)


def _in_folder(target: Target, layers: Sequence[Placed]) -> OwnBuild | None:
    root = target.root
    is_installed = target.function and any(placed.layer.libraries for placed in layers)
    if not is_automatic(layers) or is_installed or pqm4.tree_of(root):
        return None
    tools = tools_in(root)
    # PQClean's makefiles leave out its common code, and choose nothing that the layout does not.
    makefile = build_file_in(root, "make")
    if is_pqclean(root) and not (makefile and b" -D" in makefile.read_bytes()):
        return None
    for other in filter(Path.is_file, (root / name for name in _OTHER_BUILD_FILES if not tools)):
        if _makes_a_choice(other):
            raise SigscopeError(
                f"{target.id}: its {other.name} sets flags or makes files, which may choose its "
                "parameters. In a sigscope.toml, give that build as `build`, or list `sources`, "
                "`defines` and `flags`."
            )
    if len(tools) > 1:
        choices = " or ".join(f"[{tool}]" for tool in tools)
        raise SigscopeError(
            f"{target.id} has {len(tools)} builds of its own. Choose one: write {choices} in its "
            "sigscope.toml, or run `sigscope init` on it."
        )
    database = str(database_in(root)) if tools == ["compile_commands"] else ""
    return OwnBuild(tools[0], root, database, is_declared=False) if tools else None


def _declared(target: Target, layers: Sequence[Placed], expand: Expander) -> OwnBuild | None:
    """The last layer that names a build decides which."""
    for placed in reversed(layers):
        keys = [key for key in _KEYS if getattr(placed.layer, key) not in (None, "")]
        if len(keys) > 1:
            raise SigscopeError(f"{target.id} has both `{keys[0]}` and `{keys[1]}`. Keep one.")
        if keys == ["build"]:
            return OwnBuild("build", target.root, expand.text(last_text(layers, "build") or ""))
        if keys == ["compile_commands"]:
            path = expand.path(placed.root, placed.layer.compile_commands or "")
            return OwnBuild(keys[0], target.root, str(path / DATABASE if path.is_dir() else path))
        if keys:
            return _from_tables(target, layers, expand, keys[0])
    return None


def _from_tables(target: Target, layers: Sequence[Placed], expand: Expander, tool: str) -> OwnBuild:
    build = OwnBuild(tool, target.root)
    for placed in layers:
        if (table := getattr(placed.layer, tool)) is None:
            continue
        if table.directory:
            build = replace(build, directory=expand.path(placed.root, table.directory))
        options = [*table.options, *(f"--features={f}" for f in getattr(table, "features", ()))]
        build = replace(build, options=(*build.options, *map(expand.text, options)))
        if goals := getattr(table, "target", None):
            build = replace(build, goals=tuple(map(expand.text, goals)))
        if glue := getattr(table, "glue", None):
            # The code is often someone else's, so the glue lies with the manifest.
            owner = next(d for d in reversed(target.documents) if d.root == placed.root)
            build = replace(build, text=str(expand.path(owner.path.parent, glue)))
    names_a_file = tool == "make" and any(o.startswith(("-f", "--file")) for o in build.options)
    if not names_a_file and not build_file_in(build.directory, tool):
        raise SigscopeError(
            f"{target.id}: {build.directory} has no {FILES_OF_TOOL[tool][-1]}. Set `directory` "
            f"under [{tool}]."
        )
    return build


def own_build_of(target: Target, isa: str | None, options: Sequence[str] = ()) -> OwnBuild | None:
    layers = target.layers(isa, options)
    expand = Expander(target, layers)
    if not (build := _declared(target, layers, expand) or _in_folder(target, layers)):
        return None
    added = sum((expand.settings(placed.root, placed.layer) for placed in layers), Settings())
    return replace(build, added=replace(added, include_dirs=()), kept=expand.kept(layers))
