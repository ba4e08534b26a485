"""What pqm4's makefiles give an implementation: shared code, defines and flags."""

import os
import re
import shlex
from pathlib import Path

from sigscope.model.cores import CORTEX_M4
from sigscope.model.errors import SigscopeError
from sigscope.targets.finding import normal, sources_in
from sigscope.targets.units import Settings, Unit

# From crypto_kem/SCHEME/IMPLEMENTATION, which may lie in mupq or in mupq/pqclean.
_LEVELS_UP = slice(2, 5)
_SHARED_SOURCES = "mk/crypto.mk"
_ADDED_FLAGS = re.compile(r"\b(?:CPPFLAGS|CFLAGS)\s*\+=([^#$\n]*)$", re.MULTILINE)


def _is_tree(folder: Path) -> bool:
    return (folder / _SHARED_SOURCES).is_file() and (folder / "mupq").is_dir()


def tree_of(folder: Path) -> Path | None:
    """The top of the checkout of pqm4 that holds the folder."""
    return next(filter(_is_tree, folder.parents[_LEVELS_UP]), None)


def real_path(path: Path) -> Path:
    """Follows no link within pqm4: a submodule that is a link still gets pqm4's shared code."""
    # Only the shell knows by which links it came to the current folder.
    real, named = path.resolve(), normal(Path(os.environ.get("PWD", ""), path).absolute())
    tree = next(filter(_is_tree, named.parents), None)
    return tree.resolve() / named.relative_to(tree) if tree and named.resolve() == real else real


def _text(makefile: Path) -> str:
    if not makefile.is_file():
        return ""
    return makefile.read_text(encoding="utf-8-sig", errors="replace").replace("\\\n", " ")


def _own_flags(tree: Path, folder: Path) -> tuple[str, ...]:
    """Without them some schemes still build, but leave their assembly unused."""
    by_name = tree / "mk" / f"{'_'.join(folder.relative_to(tree).parts)}.mk"
    lines = _ADDED_FLAGS.findall(_text(folder / "config.mk") + "\n" + _text(by_name))
    return tuple(flag for line in lines for flag in shlex.split(line))


def shared_code(
    tree: Path, folder: Path, platform: str | None
) -> tuple[Settings, tuple[Unit, ...]]:
    """Off the Cortex-M4, mupq's portable code takes the place of pqm4's assembly."""
    portable = tree / "mupq/common"
    if not (portable / "randombytes.h").is_file():
        raise SigscopeError(
            f"{tree} lacks its submodules. Run there: git submodule update --init --recursive mupq"
        )
    settings = Settings((portable,), ("MUPQ",), ("-std=gnu99", "-fno-common"))
    if platform == CORTEX_M4.name:
        settings = Settings((tree / "common",), ("PQM4",)) + settings
        listed = re.search(r"^SYMCRYPTO_SRC\s*[:+]?=(.*)", _text(tree / _SHARED_SOURCES), re.M)
        sources = [tree / name for name in (listed[1].split() if listed else ())]
    elif folder.is_relative_to(tree / "mupq"):
        sources = sources_in(portable)
    else:
        raise SigscopeError(
            f"{os.path.relpath(folder)} is pqm4's code for the Cortex-M4. Add --platform cortex-m4."
        )
    spares = tuple(Unit(source, settings) for source in sources)
    return settings + Settings(flags=_own_flags(tree, folder)), spares
