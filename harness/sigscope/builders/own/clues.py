"""Finds clues in a project's text that a file is generated, if not by the build that we run."""

import re
from collections.abc import Callable, Collection, Iterator
from glob import glob
from pathlib import Path

from sigscope.builders.own.demands import only_demanded
from sigscope.builders.own.questions import read_as_commands, text_of
from sigscope.builders.own.script_variables import with_plain_variables
from sigscope.builders.own.workspace import MAKEFILE, Workspace
from sigscope.targets.finding import normal
from sigscope.targets.project_files import BUILD_FILE

_SCRIPT = re.compile(r"configure|.*\.(sh|bash|py)")
# A recipe that touches or compiles its target does not make it.
_RULE = re.compile(r"(?m)^([^\s:=][^:=\n]*):[^\n;=]*(?:;|\n\t)(?!.*(?:\btouch| -c)\s).*\S")
_OUTPUT = re.compile(
    r"""(?:(?<![-=])>|\s-o\s|\btee\s+(?:-a\s)?)[ \t]*["']?([^\s;&|<>"'`)]+)|"""
    r"""\bopen\(\s*["']([^"']+)["'],\s*["']w"""
)
_COPY = re.compile(
    r"\b(?:cp|mv|ln)[ \t]+(?:-[^\st]+[ \t]+)*(?!-)([^\n\0;&|<>#]+?)(?:\d?>|[\n;&|#]|$)"
)
_BANNER = re.compile(
    r"(?m)(?i:auto(matically)?[- ]?generated|generated automatically|@generated|do not edit|"
    r"this file (is|was) generated)|^\W*(\S+\.\s+)?Generated (by|from|with)\b"
)
_BANNER_BYTES = 2048


def _outputs(script: Path, home: Path) -> Iterator[Path]:
    text = with_plain_variables(text_of([script]))
    names = ["".join(found) for found in _OUTPUT.findall(text)]
    if MAKEFILE.fullmatch(script.name):
        demanded = only_demanded([script], home)
        targets = " ".join(_RULE.findall(text)).split()
        names += (name for name in targets if normal(script.parent / name) not in demanded)
    copies = [re.findall(r"""[^\s"']+""", words) for words in _COPY.findall(text)]
    is_run_in_place = script.stem.lower().endswith("makefile") or script.name == "CMakeLists.txt"
    for folder in {script.parent, script.parent if is_run_in_place else home}:
        yield from (normal(folder / name) for name in names)
        for *sources, goal in (words for words in copies if len(words) > 1):
            copied = (name for each in sources for name in glob(each, root_dir=folder))  # noqa: PTH207 (it may be absolute)
            yield from (normal(folder / goal / Path(name).name) for name in ("", *copied))


def _has_banner(path: Path) -> bool:
    with path.open(encoding="latin-1") as file:
        return bool(_BANNER.search(file.read(_BANNER_BYTES)))


def clues_in_scripts(
    project: Collection[Path], home: Path, among: Callable[[Path], set[Path]]
) -> dict[Path, str]:
    """`among` gives the files of which a script or template of the project may tell."""
    clues = {}
    for path in project:
        if path.suffix == ".in" and path.with_suffix("") in among(path):
            clues[path.with_suffix("")] = f"{path.name} is a template for {path.stem}"
        elif (BUILD_FILE.fullmatch(path.name) or _SCRIPT.fullmatch(path.name)) and among(path):
            # `make depend` writes its own Makefile.
            made = among(path).intersection(_outputs(path, home)) - {path}
            clues |= {each: f"{path} has a step that writes {each.name}" for each in made}
    return clues


def clues_of_generation(workspace: Workspace, files: set[Path], home: Path) -> dict[Path, str]:
    """For each of the files that git does not track and that has a clue, a clause that gives it."""
    git = workspace.repositories
    if not (files := git.untracked(files)):
        return {}
    # Releases ship what their authors generated. So with no repository, only the build's own
    # scripts tell, unless a rule asks the user for the file.
    new = git.not_added(files, home) | files & only_demanded(workspace.copied, home)
    own = set(map(workspace.as_the_users, read_as_commands(workspace.attempt)))
    clues = {path: f"{path.name} says it is generated" for path in filter(_has_banner, new)}

    def among(path: Path) -> set[Path]:
        return files if path in own or path.stem == "configure" or path.suffix == ".in" else new

    return clues | clues_in_scripts(workspace.copied, home, among)
