"""Finds where a build's code would be that of an earlier build, or of another of its steps."""

import json
import os
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from sigscope.builders import archives
from sigscope.builders.compile import BuildError
from sigscope.builders.header import ApiError
from sigscope.builders.own.products import Ledger
from sigscope.builders.own.workspace import Workspace
from sigscope.host import git
from sigscope.host.store import file_digest
from sigscope.targets.finding import SOURCE_SUFFIXES, code_of, is_code, normal
from sigscope.targets.units import Unit

_MARKS_OF_CMAKE = ("CMakeCache.txt", "CMakeFiles", "cmake_install.cmake")
_FILE_SYMBOL = re.compile(rb"\0(?!crtstuff\.)([\w+-]+)\.(?:c|cc|cpp|cxx)(?=\0)")
_NOT_A_NAME = re.compile(
    r"(?m)^\s*#\s*include.*|#\s*\w+|\b(u?int\d*(_t)?|char|long|void|unsigned|const|static|extern|"
    r"return|size_t|if|else|for)\b|\b\d\w*|\d"
)
# A hash, perhaps after a version, or a tag.
_COMMIT_NAME = re.compile(r"(?:(?:.*[-+.]g?)?([0-9a-f]{7,})|(.*?\d.*?))(?:[-+]dirty)?")
_MOST_FILES_NAMED = 8


def hiding_cmakes(workspace: Workspace, source: Path) -> Iterator[Path]:
    """What CMake once wrote among the sources, where #include finds it before today's version."""
    if not any((source / mark).exists() for mark in _MARKS_OF_CMAKE):
        return
    code = [path for path in workspace.code if path.is_relative_to(source)]
    for cache in workspace.folder.rglob("CMakeCache.txt"):
        for path in code:
            twin = cache.parent / path.relative_to(source)
            if twin != workspace.copy_of(path) and file_digest(twin) not in (
                None,
                file_digest(path),
            ):
                yield path


def made_by_cmake(workspace: Workspace) -> Iterator[Path]:
    """The outputs of its custom commands, among others, from what it wrote for `make clean`."""
    for script in workspace.folder.rglob("CMakeFiles/*.dir/cmake_clean.cmake"):
        names = re.findall(r'(?m)^  "(.*)"$', script.read_text(errors="surrogateescape"))
        yield from (normal(script.parents[2] / name) for name in names)


def only_edited(workspace: Workspace, trial: Mapping[Path, bytes], *, is_whole: bool) -> set[Path]:
    """Of the files that a trial wrote, those that the build then could not make from nothing."""

    def is_edited(path: Path) -> bool:
        copy, old = workspace.copy_of(path), path.read_bytes()
        return bool(old) and trial[path] == old + copy.read_bytes() if copy.is_file() else is_whole

    return set(filter(is_edited, (trial.keys() & workspace.generated) - workspace.restored))


def is_settings_doing(kept: Path, with_settings: Path, without: Path) -> bool:
    """Whether the user's file differs from the new one only where the build's settings decide."""
    if not without.is_file():
        return False
    old, new, usual = (set(p.read_bytes().splitlines()) for p in (kept, with_settings, without))
    return new != usual and new & usual <= old and len(old - new - usual) <= len(usual - new)


def is_of_another_commit(old: str, new: str, home: Path) -> bool:
    """Whether they differ only in how git names a commit, and `new` names the current one."""

    def commit(word: str) -> git.Revision | None:
        found = _COMMIT_NAME.fullmatch(word)
        return git.find_revision(home, found[1] or found[2]) if found else None

    olds, news = (re.findall(r"[\w.+-]+|\S", text) for text in (old, new))
    if len(olds) != len(news) or not (head := git.find_revision(home, "HEAD")):
        return False
    changes = {(was, now) for was, now in zip(olds, news, strict=True) if was != now}
    return all(commit(now) == head and commit(was) for was, now in changes)


def are_alike(one: Path, other: Path) -> bool:
    """Whether most of their names are the same but for digits, as in two runs of a generator."""
    ours, theirs = (set(re.findall(r"\w+", _NOT_A_NAME.sub("", code_of(p)))) for p in (one, other))
    return 2 * len(ours & theirs) >= len(ours | theirs)


def how_to_keep(root: Path, paths: Iterable[Path]) -> str:
    names = sorted({os.path.relpath(path, root) for path in paths})
    return f"write keep = {json.dumps(names)} at the top of a sigscope.toml."


def refuse_doubtful(root: Path, doubtful: Sequence[Path], kept: Iterable[Path]) -> None:
    """A file that the build would keep may be old, or may hold the user's configuration."""
    if doubtful:
        raise ApiError(
            f"its build would keep {', '.join(map(str, doubtful))}, but makes other content from "
            "a clean folder. If an earlier build left that, delete it, or have the build write it "
            f"every time. If it holds your configuration, {how_to_keep(root, [*doubtful, *kept])}"
        )


def _in_short(files: Collection[Path]) -> list[Path]:
    if len(files) > _MOST_FILES_NAMED:
        return sorted({p if p.is_dir() else p.with_name(f"*{p.suffix}") for p in files})
    return sorted(files)


def _how_to_vouch(root: Path, paths: Iterable[Path], adding: str) -> str:
    keep = how_to_keep(root, paths)
    return f"{keep} Or track it with `{adding}`." if adding else keep


def left_over_error(
    root: Path,
    files: Collection[Path],
    kept: Iterable[Path],
    clue: str = "",
    adding: str = "",
    *,
    is_remade: bool = False,
) -> ApiError:
    """The code depends on these files, which seem to be products. `adding` is a git command."""
    named = _in_short({path for path in files if is_code(path) or path.is_dir()} or files)
    vouch = _how_to_vouch(root, [*named, *kept], adding)
    # Unless the build makes it, this may be the only copy.
    fixes = (
        f"Delete that, as the build makes it. If it holds your configuration, {vouch}"
        if is_remade
        else f"If it is current, or is your configuration, {vouch} If it may be old, add the "
        "step that makes it to `target` or `build`, or move it out of the project."
    )
    return ApiError(
        f"its code depends on {', '.join(map(str, named))}, which an earlier build seems to have "
        f"left{clue and f': {clue}'}. {fixes}"
    )


def edited_error(
    root: Path, files: Collection[Path], kept: Iterable[Path], adding: str, *, is_tracked: bool
) -> ApiError:
    named = _in_short(files)
    cause_and_fix = (
        "and its code depends on changes there that are not in git. If an earlier build made "
        "them, undo them with `git restore`. If they are yours,"
        if is_tracked
        else "and git has no version of it to show whether an earlier build did too. Make sure "
        "that it is as its author wrote it. Then"
    )
    return ApiError(
        f"its build edits {', '.join(map(str, named))} in place, {cause_and_fix} "
        f"{_how_to_vouch(root, [*named, *kept], adding)}"
    )


def stopped_trial_error(
    root: Path, files: Collection[Path], written: Path, kept: Iterable[Path]
) -> ApiError:
    named = _in_short(files)
    return ApiError(
        f"without {', '.join(map(str, named))} its build would write to {written}, so sigscope "
        "cannot test whether that is a product. If it is a source, "
        f"{how_to_keep(root, [*named, *kept])} If an earlier build left it, move it out of the "
        "project."
    )


def _source_stems(binary: Path) -> set[str]:
    if archives.is_archive(binary):
        return {name.partition(".")[0] for name, _ in archives.members(binary)}
    if binary.suffix == ".o":
        return {binary.name.partition(".")[0]}
    return set(map(os.fsdecode, _FILE_SYMBOL.findall(binary.read_bytes())))


def refuse_old_binaries(workspace: Workspace, ledger: Ledger, chosen: Collection[Path]) -> None:
    """One whose sources are in the project is no vendored library. `chosen` are in `prebuilt`."""
    sources = [path for path in workspace.code if path.suffix in SOURCE_SUFFIXES]
    for binary in sorted(workspace.restored):
        copy = workspace.copy_of(binary)
        if (
            binary in workspace.generated
            or copy in chosen
            or file_digest(copy) != file_digest(binary)
        ):
            continue
        stems = _source_stems(binary)
        own = [path for path in sources if path.name.partition(".")[0] in stems]
        # A vendored library may share a name or two, such as aes.c, with the project.
        if 2 * len({path.name for path in own}) <= len(stems):
            continue
        for log in filter(None, (ledger.failures.get(workspace.copy_of(path)) for path in own)):
            raise BuildError(workspace.as_the_user_knows_it(log))
        raise ApiError(
            f"its build uses {binary} but does not make it, so it may be older than {own[0]}. "
            "Add the step that makes it to `target` or `build`. With [make] or [cmake], "
            "`prebuilt` takes it as it is."
        )


def refuse_changed_inputs(workspace: Workspace, ledger: Ledger, units: Iterable[Unit]) -> None:
    """We compile them again once the build has ended, which must give the code that it got."""
    for unit in units:
        ledger.put_back_inputs(unit)
        if changed := ledger.changed_input(unit):
            raise ApiError(
                f"{unit.source.name} reads {workspace.original_of(changed)}, which its build "
                "changes or deletes after compiling it. Choose a `target` that makes one set, and "
                "leaves its files in place."
            )
